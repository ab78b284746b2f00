"""Links from a helpdesk's ticket to the console, and back."""

from collections.abc import Mapping
from urllib.parse import quote

from cryptography.fernet import InvalidToken
from pydantic import ConfigDict

from woo_assist.errors import InvalidInput
from woo_assist.settings.vault import Vault
from woo_assist.tickets.enquiry import Enquiry, one_address, short_reference
from woo_assist.values import Frozen

_LONGEST_VALUE = 300


class _HelpdeskLink(Frozen):
    model_config = ConfigDict(extra="forbid")

    email: str
    order: str
    store: str
    ticket: str


def sealed(query: Mapping[str, str], vault: Vault) -> str:
    """The link's values, encrypted, so that they pass through sign-in and the browser's history unread."""
    values = {name: query.get(name, "").strip()[:_LONGEST_VALUE] for name in _HelpdeskLink.model_fields}
    # Zammad writes "-" for an empty field, and a placeholder that a helpdesk does not know may stay as it is.
    given = {name: "" if value == "-" or "{" in value else value for name, value in values.items()}
    return vault.seal(_HelpdeskLink(**given).model_dump_json())


def unsealed(text: str, vault: Vault) -> tuple[Enquiry, str]:
    """What the link says of its ticket, and the store if the link names one."""
    try:
        link = _HelpdeskLink.model_validate_json(vault.open(text))
    except (InvalidToken, ValueError):
        raise InvalidInput("That link cannot be read. Open it from the helpdesk again.") from None
    # A "+" that the helpdesk did not encode arrives as a space.
    sender = one_address(link.email if "<" in link.email else link.email.replace(" ", "+"))
    return Enquiry(sender=sender, order=link.order, reference=short_reference(link.ticket)), link.store


def link_to_ticket(pattern: str, reference: str) -> str:
    return pattern.replace("{ticket}", quote(reference.removeprefix("#"), safe=""))
