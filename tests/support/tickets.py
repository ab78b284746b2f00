"""Tickets for tests of what stands around them."""

from woo_assist.tickets.ticket import Ticket


def conversation_on(staff, text, sender="", reference="", store="shop"):
    """The conversation of a new ticket. A `sender` is checked, and a From line in `text` is not."""
    ticket = Ticket.read(text, sender=sender, reference=reference)
    matches = staff.tickets.matches(staff.tickets.find(ticket, store), wait_seconds=60).matches
    return staff.chat.open_ticket(store, matches[0].ticket if matches else ticket, None)
