import json

import pytest

from tests.support.pages import open_page
from tests.support.screen import labelled, open_row, panes, press, rows, send, settled, words
from tests.support.team import add_store, tune
from woo_assist.console import Console
from woo_assist.shop.plan import Call

HOLD = Call(tool="orders_update", arguments={"order": "1042", "status": "on-hold"})


def card(team, command, user="agent"):
    return send(open_page(team, "chat", user, query={"store": "shop"}), command)


def form(at, name):
    return panes(at).set_value(name).run()


def proposed(team):
    (proposal,) = team.as_user("agent").approvals.list().proposals
    return {change.field: change.after.text for change in proposal.plan.records[0].changes if change.argument}


def test_every_family_has_a_card(team):
    at = card(team, "/order 1042")
    assert "Refunded $0.00" in words(at)
    assert "Refund in wp-admin" in [link.proto.label for link in at.get("link_button")]
    assert "1042" in form(at, "reply").text_area[0].value
    assert "The store's own notes" in words(form(at, "notes"))
    assert "Spent, less refunds $126.00" in words(press(at, "Customer"))
    assert "TEE-TRAIL-XL" in words(send(at, "/product Trail tee"))
    assert "Validity" in words(send(at, "/coupon welcome10"))
    assert "Net sales" in words(send(at, "/sales last week"))
    assert "Gross sales" in words(form(at, "figures"))
    assert len(send(at, "/top").get("plotly_chart")) == 2
    assert not at.error


def test_several_cards_are_rows_and_one_that_opens_reads_its_notes(team):
    at = card(team, "/orders completed")
    assert (len(rows(at)), words(at).count("Payment")) == (10, 0)
    assert any(label.startswith("Notes (") for label in panes(open_row(at, 3)).options)


def test_a_form_sends_only_what_was_changed_even_if_the_rest_has_moved(team, toolbox):
    at = form(card(team, "/order 1042"), "address")
    toolbox.api.put("wc/v3/orders/1042", json={"shipping": {"company": "Set elsewhere"}}).raise_for_status()
    labelled(at.text_input, "Street").set_value(" 9 New Road ")
    labelled(at.text_input, "Apartment").set_value("")
    press(press(at, "Propose on"), "Confirm on")
    shipping = toolbox.api.get("wc/v3/orders/1042").json()["shipping"]
    assert (shipping["address_1"], shipping["address_2"], shipping["company"]) == ("9 New Road", "", "Set elsewhere")
    assert "Ship to Ann Lee Set elsewhere 9 New Road Oakland" in words(at)


def test_a_refusal_names_its_cause_and_keeps_what_was_typed(team, host):
    at = form(card(team, "/order 1042"), "address")
    assert "Nothing was changed" in words(press(at, "Propose on"))
    labelled(at.text_input, "City").set_value("")
    assert "City cannot be empty" in words(press(at, "Propose on"))
    labelled(at.text_input, "City").set_value("Berkeley")
    labelled(at.text_input, "Postcode").set_value("nine")
    assert "postcode" in press(at, "Propose on").error[0].value.lower()
    assert labelled(at.text_input, "City").value == "Berkeley"
    assert not team.as_user("agent").approvals.list().proposals


def test_what_was_typed_is_kept_until_it_has_reached_the_store(team):
    at = form(card(team, "/order 1042"), "note")
    labelled(at.text_area, "Note").set_value("Rang about the mugs")
    assert form(form(at, "notes"), "note").text_area[0].value == "Rang about the mugs"
    press(press(at, "Propose on"), "Reject")
    assert form(at, "note").text_area[0].value == "Rang about the mugs"
    press(press(at, "Propose on"), "Confirm on")
    assert form(at, "note").text_area[0].value == ""


@pytest.mark.parametrize(("typed", "price"), [("15,50", "$15.50"), ("25 %", "$15.00")])
def test_a_sale_is_a_price_or_a_percentage(team, typed, price):
    at = form(card(team, "/product MUG-ENAMEL"), "price")
    labelled(at.text_input, "Sale price").set_value(typed)
    press(at, "Propose on")
    assert proposed(team) == {"sale_price": price}


@pytest.mark.parametrize(("way", "units", "after"), [("add", 3, 25), ("remove", 3, 19), ("set", 0, 0)])
def test_a_variations_stock_is_changed_from_its_products_card(team, way, units, after):
    at = open_row(card(team, "/product TEE-TRAIL", "approver"))
    picker = labelled(at.selectbox, "Variation")
    picker.select_index(picker.options.index("M")).run()
    labelled(form(at, "stock").selectbox, "Change").set_value(way)
    labelled(at.text_input, "Units").set_value(f" {units} ")
    press(press(at, "Propose on"), "Confirm on")
    assert f"TEE-TRAIL-M {f'{after} in stock' if after else 'Out of stock'}" in words(at)


def test_a_number_that_cannot_be_used_is_refused_and_stays_in_the_form(team):
    at = form(card(team, "/product MUG-ENAMEL", "approver"), "stock")
    labelled(at.selectbox, "Change").set_value("add")
    for typed in ("-3", "2.5"):
        labelled(at.text_input, "Units").set_value(typed)
        assert f"Units: “{typed}”" in words(press(at, "Propose on"))
        assert labelled(at.text_input, "Units").value == typed
    assert not team.as_user("approver").approvals.list().proposals


def test_a_coupon_is_extended_from_its_card(team):
    at = form(card(team, "/coupon welcome10", "approver"), "extend")
    labelled(at.text_input, "Uses in all").set_value("500")
    assert "of 500 times" in words(press(press(at, "Propose on"), "Confirm on"))


def test_the_forms_that_suit_the_order_come_first_and_the_rest_fold_away(team):
    at = card(team, "/order 1395")
    shown = [label.split(": ")[-1] for label in labelled(at.pills, "More").options]
    assert shown[2:] == ["Pay link", "Billing", "Buyer's history", "Status", "Add note", "Resend"]
    assert any(label.endswith("Address") for label in panes(at).options)


def test_forms_are_offered_only_where_they_may_be_used(team, shop):
    def offered(user):
        return [label.split(": ")[-1] for label in panes(card(team, "/order 1042", user)).options][4:]

    tune(team, write_rules={"orders_update": "off"})
    forms = set(offered("agent"))
    assert {"Add note", "Resend", "Goodwill coupon"} <= forms and not forms & {"Status", "Address", "Email"}
    assert offered("viewer") == []
    add_store(team, "shop", shop, can_write=False)
    assert offered("admin") == []


def test_a_colleagues_proposal_shows_on_the_card_which_follows_once_it_is_applied(team):
    at, colleague = card(team, "/order 1042"), team.as_user("approver").approvals
    proposal = colleague.propose("shop", HOLD, words="private words")
    assert "approver has proposed: Change order #1042 to On hold (not confirmed yet)." in words(at.run())
    assert "private words" not in words(at)
    colleague.approve(proposal.id)
    assert "badge[On hold]" in words(at.run())
    assert "Changed since" not in words(at)


def test_an_answer_is_marked_once_its_record_is_changed_and_a_later_one_is_not(team):
    at, approvals = card(team, "/order 1042"), team.as_user("agent").approvals
    proposal = approvals.propose("shop", HOLD, words="")
    assert "out of date" not in words(at.run())
    approvals.approve(proposal.id)
    assert "is Processing" in words(at.run())
    assert "This answer may be out of date" in words(at)
    assert words(send(at, "/order 1042")).count("out of date") == 1


def test_a_card_that_cannot_be_read_again_is_marked_as_older_and_asks_once(team, host):
    at, approvals = card(team, "/order 1042"), team.as_user("agent").approvals
    approvals.approve(approvals.propose("shop", HOLD, words="").id)
    down = host.on("GET").firewall()
    assert "Changed since" in words(at.run())
    asked = down.hits
    assert "changed after this card was read" in words(at.run())
    assert down.hits == asked
    down.remove()
    assert "Changed since" not in words(press(at, "Refresh"))


def test_an_applied_proposal_is_not_still_said_to_be_waiting(team):
    at = press(card(team, "/status 1042 on hold"), "Confirm on")
    assert "Applied" in words(at)
    assert "unchanged" not in words(at)


def test_a_link_to_the_demo_store_follows_it_to_another_process(console, environment):
    id = console.as_user().chat.ask("demo", "/order 1042").conversation_id
    with Console(environment=environment) as later:
        at = settled(open_page(later, "chat", query={"conversation": id}))
        assert later.demo_store().url != console.demo_store().url
        assert {link.proto.url.split("/wp-admin/")[0] for link in at.get("link_button")} == {later.demo_store().url}


def test_a_charts_days_have_a_year_only_if_it_changes(team):
    def ticks(period):
        (chart,) = card(team, f"/sales {period}").get("plotly_chart")
        return json.loads(chart.proto.spec)["layout"]["xaxis"]["ticktext"]

    assert ticks("2025-12-29 to 2025-12-31") == ["29 Dec", "30 Dec", "31 Dec"]
    assert ticks("2025-12-30 to 2026-01-01") == ["30 Dec 2025", "31 Dec 2025", "1 Jan 2026"]


def test_taking_back_ones_own_request_asks_for_no_reason(team):
    at = press(card(team, "/price MUG-ENAMEL 5"), "Confirm for review")
    assert [box.label for box in at.text_input if box.label.startswith("Reason")] == []
    assert "Rejected by agent" in words(press(at, "Reject"))


def test_a_download_that_the_last_check_did_not_know_is_read_when_asked_for(team, toolbox):
    at = press(card(team, "/order 1042"), "Downloads")
    assert "holds no downloads" in at.toast[0].value
    mug = toolbox.api.get("wc/v3/orders/1042").json()["line_items"][0]["product_id"]
    toolbox.api.put(f"wc/v3/products/{mug}", json={"downloadable": True}).raise_for_status()
    at = card(team, "/order 1042")
    assert "a guest's downloads" not in words(at)
    assert "a guest's downloads" in words(press(at, "Downloads"))
