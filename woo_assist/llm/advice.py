"""Advice on setting up a model is for those who can act on it."""

import re

from woo_assist.access.actor import Actor, Role


def told_to(actor: Actor, message: str) -> str:
    """For anyone but an admin, it ends before the first sentence that names a variable."""
    if actor.at_least(Role.ADMIN) or "WOO_ASSIST_" not in message:
        return message
    cause = re.findall(r".*?[.!?] ", message.partition("WOO_ASSIST_")[0], re.DOTALL)
    return f"{''.join(cause) or 'The model is not set up properly. '}An admin can look into it."
