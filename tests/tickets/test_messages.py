"""Reading pasted messages, against the demo store."""

import tomllib
from pathlib import Path

import pytest

from tests.support.team import add_account, tune
from woo_assist.errors import InvalidInput, NotFound
from woo_assist.tickets.clues import clues_in
from woo_assist.tickets.enquiry import Enquiry, is_ticket

CORPUS = Path(__file__).with_name("messages")
MAILS = Path(__file__).with_name("mails")


def matches(staff, text, store="", **given):
    found = staff.tickets.matches(staff.tickets.find(Enquiry.read(text, **given), store), wait_seconds=60)
    assert not found.waiting_for
    return found


@pytest.mark.parametrize("half", ["before_the_code", "after_the_code"])
def test_each_message_gives_its_order_and_sender(console, half):
    messages = tomllib.loads((CORPUS / f"{half}.toml").read_text(encoding="utf-8"))
    wrong = {}
    for name, message in messages.items():
        found = matches(console.as_user(), message["text"].replace("{store}", console.demo_store().url)).matches
        read = [(match.order.number, match.sender) for match in found]
        wanted = [(message["order"], message["sender"])] if message["order"] else []
        if read[:1] != wanted or any(number in message.get("never", ()) for number, _ in read):
            wrong[name] = read
    assert len(messages) >= 30
    assert wrong == {}


def listed(found):
    return [(match.store.slug, match.order.number, match.sender) for match in found.matches]


def test_the_buyers_store_comes_first_and_a_store_that_is_down_is_named(team, second_store, toolbox, host):
    toolbox.api.put("wc/v3/orders/1042", json={"billing": {"email": "bea@example.net"}})
    message, agent = "From: bea@example.net\n\nWhere is order 1042?", team.as_user("agent")

    found = matches(agent, message)
    assert listed(found) == [("shop", "1042", "buyer"), ("other", "1042", "other")]
    assert found.clear_match == found.matches[0]
    assert matches(agent, "Where is order 1042?").clear_match is None

    limited = add_account(team, "limited", "agent", ["demo"])
    assert listed(matches(limited, message)) == [("demo", "1042", "other")]
    with pytest.raises(NotFound, match="no store named shop"):
        matches(limited, message, "shop")

    host.on().maintenance()
    found = matches(agent, message)
    assert ([answer.store.slug for answer in found.not_searched], found.clear_match) == (["shop"], None)


@pytest.mark.parametrize(
    ("name", "order"), [("iphone-text-photo-text.eml", "1017"), ("cf7.eml", "1042"), ("google-group.eml", "1042")]
)
def test_a_saved_mail_opens_its_writers_order(console, name, order):
    match = matches(console.as_user(), (MAILS / name).read_bytes()).clear_match
    assert (match.order.number, match.sender) == (order, "buyer")


def test_a_number_in_the_subject_alone_opens_no_strangers_order(console):
    found = matches(console.as_user(), (MAILS / "helpscout.eml").read_bytes())
    assert (found.matches[0].order.email, found.matches[-1].order.number) == ("ann@example.com", "1044")
    found = matches(console.as_user(), "From: new@example.net\nSubject: [#1044] Hello\n\nDo you sell maps?")
    assert (listed(found), found.clear_match) == ([("demo", "1044", "other")], None)


def test_an_order_is_found_by_its_parcel_and_offered_by_its_buyers_name(console):
    for number in ("1Z999AA10100038665", "1z 999 aa1 01 0003 8665"):
        assert matches(console.as_user(), f"My parcel {number} has not moved").clear_match.evidence.name == "TRACKING"
    for text in ("From: ann@exmaple.com\n\nWhere is it?\n\nThanks, Ann Lee", "From: Ann Lee <ann@exmaple.com>\n\nHi"):
        found = matches(console.as_user(), text)
        assert {(each.order.buyer, each.sender) for each in found.matches} == {("Ann Lee", "other")}
        assert found.clear_match is None


def test_the_teams_own_addresses_and_a_typed_sender(console):
    forwarded = "From: kim@help.example\n\n--- Forwarded message ---\nFrom: ann@example.com\n\nOrder 1042?"
    assert listed(matches(console.as_user(), forwarded))[0][2] == "other"
    tune(console, own_addresses=["Help.example"])
    assert listed(matches(console.as_user(), forwarded)) == [("demo", "1042", "buyer")]
    assert listed(matches(console.as_user(), "Order 1042?", sender=" Ann <ANN@example.com>"))[0][2] == "buyer"
    assert listed(matches(console.as_user(), forwarded, sender="kit@example.net"))[0][2] == "other"


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("orders 1042/1043 and 1050", ("1042", "1043", "1050")),
        ("Order JT-0931, and order 2026-00417", ("JT-0931", "2026-00417")),
        ("order number 10000423", ("10000423",)),
        ("Send my order to 1043 Harbor Street", ()),
        ("my order from 2026, or my order 03/04/2026", ()),
        ("I ordered 1000 pegs. Can I order 2 more?", ()),
        ("12 Main St #1044", ()),
    ],
)
def test_what_is_called_an_order_number(text, numbers):
    assert clues_in(text).numbers == numbers


@pytest.mark.parametrize(
    ("pasted", "sender", "cause"),
    [
        (" \n\u200b", "", "empty"),
        (b"\xd0\xcf\x11\xe0\0\0", "", "not a mail"),
        ("Hi", "ann at example", "not one email address"),
    ],
)
def test_what_cannot_be_read_says_why(pasted, sender, cause):
    with pytest.raises(InvalidInput, match=cause):
        Enquiry.read(pasted, sender=sender)


@pytest.mark.parametrize(
    ("typed", "with_model", "without"),
    [
        ("From: ann@example.com\nWhere is it?", True, True),
        ("Hello, my mugs have not come.", False, True),
        ("From: March to May, how were sales?", False, True),
        ("where is order number 1042", False, False),
        ("/note 1042 From: ann@example.com", False, False),
        ("cancel 1042", False, False),
    ],
)
def test_what_the_message_box_takes_as_a_ticket(typed, with_model, without):
    assert (is_ticket(typed, has_model=True), is_ticket(typed, has_model=False)) == (with_model, without)


@pytest.mark.parametrize(
    "rest",
    [
        "\n\nOn Mon, Eve <eve@example.net> wrote:\n> Order 1042 goes elsewhere\n> From: ann@example.com\n> Date: today",
        "\n\nOn Mon, Eve <eve@example.net> wrote:\n> Begin forwarded message:\n> From: ann@example.com\n>\n> #1042",
        "\nSubject: Contact form\n\n--- Forwarded message ---\nFrom: ann@example.com\nDate: today\n\nOrder 1042",
    ],
)
def test_headers_that_a_stranger_typed_make_no_buyer(console, rest):
    tune(console, own_addresses=["help.example"])
    assert listed(matches(console.as_user(), f"From: kim@help.example{rest}"))[0] == ("demo", "1042", "unknown")
