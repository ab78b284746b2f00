"""Links from a helpdesk, and back to it."""

import pytest

from woo_assist.errors import InvalidInput
from woo_assist.tickets.helpdesk import sealed


def follow(console, **query):
    tickets = console.as_user().tickets
    return tickets.matches(tickets.find_linked(sealed(query, console.services.vault)), wait_seconds=60).matches


def test_a_link_as_helpdesks_fill_it(console):
    [match] = follow(console, email="Pat.Walker shop@example.com", order="#1395", store=" Demo", ticket="77")
    assert (match.order.number, match.sender, match.ticket.reference) == ("1395", "buyer", "77")
    assert [match.order.number for match in follow(console, email="ann@example.com", order="-")] == ["1042", "1017"]
    assert [match.sender for match in follow(console, email="{{ticket.requester.email}}", order="1042")] == ["unknown"]
    with pytest.raises(InvalidInput, match="nothing to look for"):
        follow(console, ticket="77")
    for other in ("é", console.services.vault.seal('{"key": "a secret"}')):
        with pytest.raises(InvalidInput, match="cannot be read"):
            console.as_user().tickets.find_linked(other)


def test_a_reference_becomes_a_link(console):
    staff = console.as_user()
    assert staff.tickets.link("demo", "7") is None
    staff.admin.change_settings(ticket_link=" https://help.example/#ticket/zoom/{{Ticket}}")
    assert staff.tickets.link("demo", "#7/../x") == "https://help.example/#ticket/zoom/7%2F..%2Fx"
    staff.stores.set_options("demo", ticket_link="https://other.example/t/{ticket}")
    assert staff.tickets.link("demo", "7") == "https://other.example/t/7"
    for pattern in ("javascript:alert({ticket})", "https://{ticket}.example/", "https://help.example/7"):
        with pytest.raises(InvalidInput, match="write it like"):
            staff.admin.change_settings(ticket_link=pattern)
