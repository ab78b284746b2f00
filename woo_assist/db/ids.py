"""Ids for conversations, turns and proposals: short enough to type, and not guessable."""

import secrets


def new_id() -> str:
    return secrets.token_hex(6)
