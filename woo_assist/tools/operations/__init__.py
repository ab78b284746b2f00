"""Operations: how each kind of planned write is observed, sent and judged."""
