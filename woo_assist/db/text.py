"""Text from outside, made fit for a text column."""


def storable(text: str) -> str:
    """PostgreSQL refuses a NUL, and both databases refuse half a surrogate pair. JSON can carry either."""
    return text.replace("\0", "").encode(errors="replace").decode()
