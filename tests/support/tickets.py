"""Tickets for tests."""

import io
import json
from email.message import EmailMessage

from PIL import Image

from tests.support.endpoint import say
from woo_assist.tickets.arrival import BY_MAILBOX, Incoming, receive


def reads(request, *also, language="en"):
    """A scripted model's reading of a message."""
    return say(json.dumps({"language": language, "request": request, "also": also}))


def conversation_on(staff, text, sender="", reference="", store="shop"):
    """The conversation of a new ticket that nothing has read. A `sender` is checked, and a From line is not."""
    return staff.inbox.add(text, store=store, sender=sender, reference=reference, prepare=False).conversation_id


def with_photo(text, sender="Ann Lee <ann@example.com>", subject="My order"):
    """The bytes of a saved mail."""
    mail, photo = EmailMessage(), io.BytesIO()
    mail["From"], mail["Subject"] = sender, subject
    mail.set_content(text)
    Image.new("RGB", (60, 40), "teal").save(photo, "PNG")
    mail.add_attachment(photo.getvalue(), "image", "png", filename="mug.png")
    return mail.as_bytes()


def arrives(console, text, sender, *, checked=True, joins=None, channel="mailbox", store="shop"):
    """As a mailbox stores it. Gives the ticket's id."""
    incoming = Incoming(text, sender, checked_by=BY_MAILBOX if checked else None)
    with console.services.db.write() as session:
        return receive(session, console.services.clock(), store, incoming, channel=channel, joins=joins).id
