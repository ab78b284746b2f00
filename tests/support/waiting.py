"""Waiting for something that another thread or process does."""

import time


def eventually(look, patience=60):
    """The first true value that `look` gives."""
    deadline = time.monotonic() + patience
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def ended(chat, turn):
    return eventually(lambda: (now := chat.turn(turn.id)).outcome and now)
