"""Links from a helpdesk, and back to it."""

import pytest

from woo_assist.errors import InvalidInput
from woo_assist.tickets.helpdesk import sealed


def follow(console, user="demo", **query):
    return console.as_user(user).inbox.follow_link(sealed(query, console.services.vault))


def test_a_link_as_helpdesks_fill_it(console):
    ticket = follow(console, email="Pat.Walker shop@example.com", order="#1395", store=" Demo", ticket="77")
    assert (ticket.order, ticket.sender, ticket.sender_checked, ticket.reference) == ("1395", "buyer", True, "77")
    ticket = follow(console, email="ann@example.com", order="-")
    assert (ticket.order, [each.number for each in ticket.searched.candidates]) == (None, ["1042", "1017"])
    ticket = follow(console, email="{{ticket.requester.email}}", order="1042")
    assert (ticket.order, ticket.sender, ticket.sender_checked) == ("1042", "unknown", False)
    with pytest.raises(InvalidInput, match="nothing to look for"):
        follow(console, ticket="78")
    for other in ("é", console.services.vault.seal('{"key": "a secret"}')):
        with pytest.raises(InvalidInput, match="cannot be read"):
            console.as_user().inbox.follow_link(other)


def test_a_link_lands_on_the_ticket_that_is_stored_already(console):
    pasted = console.as_user().inbox.add("Where is order 1042?", reference="77")
    assert follow(console, ticket="77").id == follow(console, ticket="77", order="1043").id == pasted.id
    ids = [follow(console, email="ann@example.com", order=order).id for order in ("1042", "#1042", "1017")]
    assert ids[0] == ids[1] != ids[2]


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
