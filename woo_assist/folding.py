"""Text as it is compared in a search."""

from anyascii import anyascii


def fold(text: str) -> str:
    """Without letter case, accents or curly quotes, and in Latin letters: "José" gives "jose"."""
    return anyascii(text).lower()
