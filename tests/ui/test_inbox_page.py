"""The Inbox page under AppTest."""

import pytest

from tests.support.pages import open_page
from tests.support.screen import AWKWARD, labelled, press, send, settled, words
from tests.support.team import add_account, tune
from tests.support.tickets import arrives
from woo_assist.tickets.arrival import Incoming, receive

ANN = "ann@example.com"
RENO = {"address_1": "9 Dock Road", "city": "Reno", "state": "NV", "postcode": "89501"}


@pytest.fixture
def inbox(team):
    return team.as_user("agent").inbox


def workspace(team, id, user="agent"):
    return settled(open_page(team, "inbox", user, query={"ticket": id}))


def pick(at, label, value):
    return settled(labelled(at.pills, label).set_value(value).run())


def test_a_reply_is_picked_edited_and_sent_and_the_next_ticket_opens(team, inbox, toolbox):
    toolbox.api.put("wc/v3/orders/1042", json={"status": "completed"})
    tune(team, write_rules={"orders_create": "straight_through"})
    first, second = (arrives(team, text, ANN, channel="sample") for text in ("Order 1042 came broken.", AWKWARD))
    at = press(open_page(team, "inbox", "agent"), "Open the next")
    assert "Order 1042 came broken." in words(at) and labelled(at.button, "Approve and send").disabled
    pick(pick(at, "What the customer asks for", "damaged"), "Which items", ["MUG-ENAMEL"])
    assert "Make a free replacement" in words(at)
    at.text_area[0].set_value(f"{at.text_area[0].value}\nPS Sorry!").run()
    press(at, "Approve 1 change on")
    sent = inbox.get(first)
    assert (sent.state, sent.reply.text.endswith("PS Sorry!"), "[to come" in sent.reply.text) == ("done", True, False)
    assert (at.query_params["ticket"], inbox.get(second).worker, at.text[0].value) == (second, "agent", AWKWARD)


def test_a_second_click_cannot_approve_the_next_ticket(team, inbox):
    first, _ = (inbox.prepare(arrives(team, "Order 1042", ANN, channel="sample"), requests=["delivery"]) for _ in "ab")
    at = workspace(team, first.id)
    clicked = labelled(at.button, "Approve and send").key
    assert labelled(press(at, "Approve and send").button, "Approve and send").key != clicked


def test_a_message_pasted_in_chat_is_a_ticket_of_its_own(team, inbox):
    hers = inbox.add("Where is order 1042?", sender=ANN)
    at = open_page(team, "chat", "agent", query={"conversation": hers.conversation_id})
    assert "Where is order 1042?" in words(at)
    send(at, "From: kit@example.net\n\nPlease send my parcel to Reno.")
    labelled(at.text_input, "Order number").set_value("1389").run()
    his = inbox.get(at.query_params["ticket"])
    assert (his.order, his.sender, inbox.get(hers.id).order) == ("1389", "other", "1042")
    assert "The sender is not the buyer" in words(at)


def test_copying_waits_for_the_senders_check_and_for_the_change(team, inbox):
    ticket = inbox.prepare(inbox.add(f"From: {ANN}\n\nOrder 1042").id, requests=["address"], details=RENO)
    at = workspace(team, ticket.id)
    assert "for review" in labelled(at.button, "Confirm 1 change").label
    press(at, "My helpdesk or mail program shows")
    at.text_area[0].set_value("Done, Ann.").run()
    press(at, "Confirm 1 change on")
    assert at.text_area[0].value == "Done, Ann."
    assert "No ticket is open" in words(press(at, "Copy the reply, and finish"))


def test_only_its_worker_changes_a_ticket(team, inbox):
    ticket = inbox.prepare(inbox.add("Order 1042", sender=ANN).id, requests=["address"], details=RENO)
    add_account(team, "kim", "agent")
    viewer, kim = workspace(team, ticket.id, "viewer"), workspace(team, ticket.id, "kim")
    for at in (viewer, kim):
        assert "agent is working on it" in words(at) and "9 Dock Road" in words(at) and not at.text_area
    assert "Take over" not in words(viewer)
    assert "Confirm 1 change" in words(press(kim, "Take over"))
    assert "There is no ticket" in words(workspace(team, "nothing"))


def test_an_approver_reads_the_customers_words_beside_the_change(team, inbox):
    tune(team, write_rules={"orders_update": "review"})
    ticket = inbox.add("I have moved house. Order 1042.", sender=ANN)
    inbox.approve(inbox.prepare(ticket.id, requests=["address"], details=RENO).id)
    assert "I have moved house." in words(open_page(team, "approvals", "approver"))
    assert "Waiting for a review" in words(workspace(team, ticket.id))


def test_a_second_tab_follows_the_typed_text_and_cannot_approve_over_it(team, inbox):
    ticket = inbox.prepare(arrives(team, "Order 1042", ANN, channel="sample"), requests=["delivery"])
    first, second = workspace(team, ticket.id), workspace(team, ticket.id)
    first.text_area[0].set_value("My own words.").run()
    assert "changed in another tab" in words(press(second, "Approve and send"))
    assert second.text_area[0].value == "My own words."
    press(second, "Approve and send")
    assert (inbox.get(ticket.id).state, inbox.get(ticket.id).reply.text) == ("done", "My own words.")


def test_a_photo_seen_elsewhere_takes_one_click_and_the_senders_other_ticket_is_named(team, inbox):
    team.as_user("admin").stores.set_rules("shop", {"photo_wanted": "yes"})
    ticket, _ = (arrives(team, text, "siobhan.obrien@example.com") for text in ("Order 1044", "Forget that!"))
    at = workspace(team, inbox.prepare(ticket, requests=["damaged"]).id)
    assert "Make a free replacement" in words(press(at, "I have seen a photo"))
    assert "Forget that" in labelled(at.button, ":orange[They have another open ticket").label


def test_an_automatic_mail_does_not_take_the_place_of_the_checked_one(team):
    id = arrives(team, "Where is order 1042?", ANN)
    with team.services.db.write() as session:
        forged = Incoming("Send it to Reno.", ANN, automatic=True)
        receive(session, team.services.clock(), "shop", forged, channel="mailbox", joins=id, set_aside=True)
    at = workspace(team, id)
    in_order = "Where is order 1042?", "Checked by the mail server", "Automatic mail, not checked", "Send it to Reno."
    shown = [each.value for each in at.main if each.type in ("text", "caption", "markdown")]
    assert [said for each in shown for said in in_order if said in each] == [*in_order]
    assert not [each for each in at.expander if "Earlier" in each.label]


def test_a_poll_that_crosses_the_approval_does_not_take_it_back(team, inbox):
    tune(team, write_rules={"orders_update": "review"})
    ticket = inbox.prepare(arrives(team, "Order 1042", ANN, channel="sample"), requests=["address"], details=RENO)
    at = workspace(team, ticket.id)
    as_the_browser_has_them = at._tree.get_widget_states()
    inbox.approve(ticket.id)
    at.run()._run(as_the_browser_has_them)
    assert (inbox.get(ticket.id).waiting_for, inbox.get(ticket.id).reply.state) == ("review", "approved")
