"""What staff or a helpdesk hand in about a ticket, before it is stored."""

from dataclasses import dataclass

from woo_assist.clock import utc_now
from woo_assist.commands.interpreter import is_command
from woo_assist.commands.wording import as_command
from woo_assist.db.engine import storable
from woo_assist.errors import InvalidInput
from woo_assist.tickets.message import MAX_TEXT, Mail, has_mail_headers, read_message
from woo_assist.tickets.mime import Attachment

MAX_REFERENCE = 100
# Less is likelier a mistyped command. Some scripts have no spaces.
_WORDS_OF_PROSE, _BYTES_OF_PROSE = 4, 40


@dataclass(frozen=True)
class Enquiry:
    text: str = ""
    """Empty for a helpdesk's link."""
    sender: str = ""
    """An address from outside the text."""
    order: str = ""
    """A number from outside the text."""
    reference: str = ""
    attachments: tuple[Attachment, ...] = ()

    @classmethod
    def read(cls, pasted: str | bytes, *, sender: str = "", reference: str = "") -> "Enquiry":
        """Raises `InvalidInput`."""
        message = read_message(pasted)
        return cls(message.text, one_address(sender), "", short_reference(reference), message.attachments)


def is_ticket(typed: str, *, has_model: bool) -> bool:
    """Whether the message box takes this as a customer's: it has mail headers, or is prose that nothing can answer."""
    if is_command(typed):
        return False
    is_prose = len(typed) <= MAX_TEXT and (
        len(typed.split()) >= _WORDS_OF_PROSE or len(typed.encode()) > _BYTES_OF_PROSE
    )
    return has_mail_headers(typed) or (is_prose and not has_model and not as_command(typed, utc_now))


def one_address(typed: str) -> str:
    """The address in `Ann Lee <Ann@example.com>`. Empty for an empty text."""
    address = Mail({"from": typed}, "").author
    if typed.strip() and not address:
        raise InvalidInput(f"The sender, “{typed.strip()[:80]}”, is not one email address.")
    return address


def short_reference(typed: str) -> str:
    reference = " ".join(storable(typed).split())
    if len(reference) > MAX_REFERENCE:
        raise InvalidInput(f"A ticket's reference can have {MAX_REFERENCE} characters.")
    return reference
