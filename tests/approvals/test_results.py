"""A result is observed: it tells what the store really did, and undo and the rest start from that."""

import itertools
import json
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.approvals import audit_text, from_console, is_console_note, propose
from tests.support.hosts import answer
from woo_assist.approvals.proposal import Action, State, effect_lines
from woo_assist.errors import Conflict
from woo_assist.shop.effects.console import LeavesConsoleNote

pytestmark = pytest.mark.sqlite_is_enough

ERROR = {"code": "plugin_error", "message": "A plugin gave up."}


def plugin(host, *requests, then=lambda reply: reply, instead=None):
    """During the console's next write, the store also carries out these: a method, a route and a body."""

    async def acting(request, forward):
        reply = await forward(replace(request, body=json.dumps(instead).encode()) if instead else request)
        for method, route, body in requests:
            further = replace(request, method=method, path=f"/wp-json/wc/v3/{route}", body=json.dumps(body).encode())
            assert (done := await forward(further)).status < 300, done.body
        return then(reply)

    host.on("WRITE", when=lambda request: from_console(request) and not is_console_note(request)).once().do(acting)


def complete(actions, order):
    return propose(actions, "orders_update", order=order, status="completed")


def further_changes(order, word, mug):
    """By kind: a request, and what the result must say of it."""
    route, line = f"orders/{order['id']}", order["line_items"][0]["id"]

    def put(**body):
        return "PUT", route, body

    return {
        "status": (put(status="on-hold"), "On hold"),
        "buyer's note": (put(customer_note=word), word),
        "transaction": (put(transaction_id=f"t{word}"), f"Transaction id changed from none to t{word}"),
        "billing": (put(meta_data=[{"key": "_billing_phone", "value": f"b{word}"}]), f"to b{word}"),
        "shipping": (put(meta_data=[{"key": "_shipping_company", "value": f"s{word}"}]), f"to s{word}"),
        "new meta": (put(meta_data=[{"key": "_sync", "value": {"to": [f"m{word}"]}}]), f"added: to m{word}"),
        "changed meta": (put(meta_data=[{"key": "_kept", "value": f"k{word}"}]), f"from 1 to k{word}"),
        "removed meta": (put(meta_data=[{"key": "_doomed", "value": None}]), "“_doomed” was removed"),
        "fee": (put(fee_lines=[{"name": f"f{word}", "total": "3.00"}]), f"A fee was added: f{word} ($3.00)"),
        "shipping line": (put(shipping_lines=[{"method_id": "x", "method_title": f"d{word}"}]), f"added: d{word}"),
        "item": (put(line_items=[{"product_id": mug, "quantity": 3}]), "An item was added: 3 × Enamel mug"),
        "quantity": (put(line_items=[{"id": line, "quantity": 7}]), "Quantity of the item “Enamel mug” changed"),
        "item meta": (put(line_items=[{"id": line, "meta_data": [{"key": "x", "value": f"i{word}"}]}]), f"i{word}"),
        "coupon": (put(coupon_lines=[{"code": "any5"}]), "A coupon was added: any5"),
        "refund": (("POST", f"{route}/refunds", {"amount": "1.00", "api_refund": False}), "A refund was added"),
        "note": (("POST", f"{route}/notes", {"note": f"n{word}"}), f"A private note was added: “n{word}”"),
        "mail": (("POST", f"{route}/notes", {"note": f"c{word}", "customer_note": True}), f"added: “c{word}”"),
    }


WRITES = {
    "status": ("orders_update", {"status": "completed"}),
    "address": ("orders_update", {"shipping": {"address_1": "9 Elm St"}}),
    "note": ("order_notes_add", {"note": "Rang her", "to_customer": True}),
    "email": ("orders_resend_email", {}),
}
ANSWERS = {"taken": lambda reply: reply, "refused": lambda _: answer(400, ERROR), "lost": lambda _: None}
KINDS = list(further_changes({"id": 0, "line_items": [{"id": 0}]}, "", 0))


def new_order(office, product, status="processing"):
    address = {"first_name": "Ann", "last_name": "Lee", "address_1": "1 Oak St", "state": "OR", "country": "US"}
    return office.post(
        "orders",
        status=status,
        billing=address | {"email": "ann@example.com"},
        shipping=address,
        line_items=[{"product_id": product, "quantity": 1}],
        meta_data=[{"key": "_kept", "value": "1"}, {"key": "_doomed", "value": "1"}],
    )


def test_whatever_else_a_plugin_does_to_the_order_the_result_names_it(agent, office, host):
    mug, words, tried = office.product(stock=9000), (f"w{count}w" for count in itertools.count()), set()
    office.post("coupons", code="any5", amount="5")

    @settings(max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(st.sampled_from(list(WRITES)), st.sampled_from(list(ANSWERS)), st.sets(st.sampled_from(KINDS), min_size=1))
    def check(write, answered, kinds):
        order, (tool, arguments) = new_order(office, mug), WRITES[write]
        changes = [change for kind, change in further_changes(order, next(words), mug).items() if kind in kinds]
        made = propose(agent, tool, order=str(order["id"]), **arguments)
        plugin(host, *(request for request, _ in changes), then=ANSWERS[answered])
        observed = " ".join(agent.approve(made.id).as_json()["observed"])
        assert [said for _, said in changes if said not in observed] == [], observed
        tried.update(kinds)

    check()
    assert tried == set(KINDS)


@pytest.mark.parametrize("start", ["pending", "processing"])
def test_what_the_preview_foretold_is_not_news(agent, office, start):
    order = str(new_order(office, office.product(stock=5), start)["id"])
    for tool, arguments in [*WRITES.values(), ("orders_update", {"status": "cancelled", "billing_email": "a@b.org"})]:
        made = propose(agent, tool, order=order, **arguments)
        done = agent.approve(made.id)
        assert (done.state, done.observed, effect_lines(done)) == (State.APPLIED, [], effect_lines(made))


def test_a_field_that_only_a_plugin_knows_is_compared_too(agent, office, host):
    made = complete(agent, office.order())
    cards = [{"code": "GIFT-1", "amount": 50}]
    host.on("GET", "/orders$", when=lambda _: office.console_writes).rewrite(
        lambda rows: [row | {"gift_cards": cards} for row in rows]
    )
    assert agent.approve(made.id).observed == ["Gift cards was added: code GIFT-1, amount 50."]


def test_an_effect_that_the_store_belies_is_not_listed(agent, office, host):
    order = new_order(office, office.product(stock=5))["id"]
    made = propose(agent, "orders_update", order=str(order), shipping={"address_1": "9 Elm St"})
    mail = "POST", f"orders/{order}/notes", {"note": "Moved", "customer_note": True}
    plugin(host, mail, ("PUT", f"orders/{order}", {"fee_lines": [{"name": "Redirect", "total": "3"}]}))
    done = agent.approve(made.id)
    assert "Total changed from $20.00 to $23.00." in done.observed
    assert set(effect_lines(made)) - set(done.as_json()["effects"]) == {"The total stays $20.00.", "Nobody is emailed."}
    assert "A fee" in done.fact() and "Redirect" not in done.fact()


@pytest.mark.parametrize("obeyed", [True, False])
def test_a_subscription_s_change_is_confirmed_or_said_to_be_missing(agent, office, host, obeyed):
    before = office.get("subscriptions/401")
    made = propose(agent, "orders_update", order=f"id:{before['parent_id']}", status="cancelled")
    (foretold,) = [effect for effect in made.as_json()["effects"] if effect.startswith("Ends subscription")]
    if not obeyed:
        host.on("GET", "/subscriptions$").rewrite(lambda rows: [row | {"status": "active"} for row in rows])
    done = agent.approve(made.id)
    assert (foretold in effect_lines(done), "Active to Pending cancellation" in done.detail) == (obeyed, obeyed)
    assert done.observed == (
        [] if obeyed else [f"The preview expected this, but the store does not show it: {foretold}"]
    )


def test_a_proposal_that_wrote_nothing_has_no_effects(agent, office, host):
    rejected, refused = (complete(agent, order) for order in office.orders(2))
    host.on("PUT").reply(400, ERROR)
    assert [agent.reject(rejected.id).as_json()["effects"], agent.approve(refused.id).as_json()["effects"]] == [[], []]


def test_a_400_that_half_applies_is_partly_applied_field_by_field(agent, office, host):
    order = office.order()
    made = propose(agent, "orders_update", order=order, status="completed", shipping={"address_1": "9 Elm St"})
    half = {"meta_data": made.plan.records[0].payload["meta_data"]}
    plugin(host, instead=half, then=ANSWERS["refused"])
    done = agent.approve(made.id)
    assert done.state is State.PARTLY_APPLIED and "A plugin gave up" in done.detail
    assert not any("Emails" in effect for effect in done.as_json()["effects"])
    assert [change.field for change in agent.propose_again(made.id).plan.records[0].changes] == ["status"]
    assert [change.field for change in agent.undo(made.id).plan.records[0].changes] == ["shipping.address_1"]
    assert ["Status" in note["note"] for note in office.notes(order, "[Woo Assist]")] == [False]


@pytest.mark.parametrize("within_the_request", [False, True])
def test_a_status_that_a_plugin_puts_back_was_still_taken_and_mailed(agent, office, host, within_the_request):
    order = office.order()
    made, unchanged = complete(agent, order), answer(200, office.get(f"orders/{order}"))
    back = "PUT", f"orders/{order}", {"status": "processing"}
    plugin(host, back, then=lambda reply: unchanged if within_the_request else reply)
    done = agent.approve(made.id)
    assert done.state is State.PARTLY_APPLIED and 'Email "Completed order" sent' in done.detail
    assert effect_lines(done)[0].startswith("Emails the customer") and "Only if" not in effect_lines(done)[0]
    assert "from Completed to Processing" in " ".join(done.observed)
    if not within_the_request:
        assert "The store took the change to Completed, but Status has since moved to Processing." in done.detail
        assert Action.PROPOSE_AGAIN not in done.actions


def test_looking_again_at_a_lost_stock_addition_says_what_is_seen(approver, office, host):
    made = propose(approver, "products_update", id=office.product(stock=46), stock_change=10)
    late = host.on("PUT").time_out()
    assert "Stock is still 46" in approver.approve(made.id).detail
    late.release()
    looked = approver.look_again(made.id)
    assert looked.state is State.UNKNOWN and "Stock was 46 and is now 56. That cannot prove" in looked.detail
    assert "still 46" not in looked.detail


@pytest.mark.parametrize("asked", [{"stock_change": 7}, {"stock_quantity": 29}])
def test_a_stock_that_only_the_answer_shows_is_not_applied(approver, office, host, asked):
    mug = office.product(stock=22)
    made = propose(approver, "products_update", id=mug, **asked)
    host.on("PUT").reply(200, office.get(f"products/{mug}") | {"stock_quantity": 29})
    done = approver.approve(made.id)
    assert done.state is State.UNKNOWN and "answered that it is 29, but now shows 22" in done.detail


def test_only_what_was_written_is_undone_and_the_rest_can_be_proposed(approver, office, host):
    mug = office.product(stock=10)
    made = propose(approver, "products_update", id=mug, regular_price="25", stock_change=5)
    plugin(host, instead={"regular_price": "25.00"})
    done = approver.approve(made.id)
    assert done.state is State.PARTLY_APPLIED and not any("Adds 5" in line for line in effect_lines(done))

    def now(proposal):
        assert approver.approve(proposal.id).state is State.APPLIED
        return office.stock(mug), float(office.get(f"products/{mug}")["regular_price"])

    assert now(approver.undo(made.id)) == (10, 20)
    assert now(approver.propose_again(made.id)) == (15, 20)


def test_an_undo_that_came_to_nothing_leaves_the_change_undoable_once(approver, office):
    mug = office.product(stock=2)
    done = approver.approve(propose(approver, "products_update", id=mug, stock_change=10).id)
    first = approver.reject(approver.undo(done.id).id)
    again = approver.propose_again(first.id)
    assert Action.UNDO not in approver.get(done.id).actions
    approver.reject(again.id)

    last = approver.approve(approver.undo(done.id).id)

    assert office.stock(mug) == 2 and approver.get(done.id).detail.endswith(f"been undone, by proposal {last.id}.")
    for further in (lambda: approver.undo(done.id), lambda: approver.propose_again(again.id)):
        with pytest.raises(Conflict):
            further()


def test_the_audit_log_names_records_and_fields_and_no_customer(team, agent, office, host):
    order = new_order(office, office.product(stock=5))["id"]
    moved = {"first_name": "Zelda", "address_1": "9 Elm St", "phone": "555 0142"}
    made = propose(agent, "orders_update", order=str(order), billing_email="zelda@example.org", shipping=moved)
    plugin(host, ("PUT", f"orders/{order}", {"customer_note": "Zelda again"}))
    agent.approve(made.id)
    agent.reject(propose(agent, "orders_resend_email", order=str(order)).id, "Zelda has it")
    agent.approve(propose(agent, "order_notes_add", order=str(order), note="Rang Zelda", to_customer=True).id)
    agent.reject(propose(agent, "coupons_create", code="sorry", amount="5", email="zelda@example.org").id)

    logged = audit_text(team)
    assert [word for word in ("zelda", "ann", "elm", "oak", "0142", "@") if word in logged.lower()] == []
    assert f"order #{order}, Shipping street." in logged and "not in the preview: Buyer's note" in logged


def test_a_change_leaves_one_note_of_who_asked_and_who_approved(team, agent, approver, office):
    orders = office.orders(2)
    made = propose(agent, "orders_bulk_update", orders=orders, status="on-hold")
    assert LeavesConsoleNote(on_first_order=False).sentence() in made.as_json()["effects"]
    agent.set_ticket(made.id, "ZD-4821")
    done = approver.approve(agent.approve(made.id).id)
    said = "[Woo Assist] Status: Processing → On hold. Asked by agent, approved by approver. Ticket: ZD-4821."
    for order in orders:
        assert [(note["note"], note["customer_note"]) for note in office.notes(order, "[Woo")] == [(said, False)]
    assert LeavesConsoleNote(on_first_order=False).sentence() in done.as_json()["effects"]


def test_a_subscription_s_preview_says_which_order_gets_the_note(agent, approver, office):
    made = propose(agent, "subscriptions_update", id=401, action="pause")
    assert LeavesConsoleNote(on_first_order=True).sentence() in made.as_json()["effects"]
    approver.approve(agent.approve(made.id).id)
    assert len(office.notes(office.get("subscriptions/401")["parent_id"], "[Woo")) == 1


def test_a_coupon_for_an_order_is_noted_and_a_note_or_an_email_is_not(approver, office):
    order = office.order()
    for tool, arguments in (WRITES["note"], WRITES["email"], ("coupons_create", {"code": "sorry", "amount": "5"})):
        assert approver.approve(propose(approver, tool, order=order, **arguments).id).state is State.APPLIED
    (note,) = office.notes(order, "[Woo Assist]")
    assert "coupon sorry" in note["note"] and "$5.00" in note["note"]


def test_a_store_can_do_without_the_note(team, agent, office):
    order = office.order()
    made = complete(agent, order)
    team.as_user("admin").stores.set_options("shop", order_notes=False)
    assert LeavesConsoleNote(on_first_order=False).sentence() not in effect_lines(agent.get(made.id))
    assert (agent.approve(made.id).state, office.notes(order, "[Woo Assist]")) == (State.APPLIED, [])


@pytest.mark.parametrize("fault", ["refused", "lost", "paused"])
def test_the_note_is_tried_once_and_never_changes_the_state(team, agent, office, host, meanwhile, fault):
    made, admin = complete(agent, office.order()), team.as_user("admin")
    host.on("POST", "/notes").reply(400, ERROR) if fault == "refused" else host.on("POST", "/notes").drop()
    writing = host.on("PUT").hold_after()
    applying = meanwhile(agent.approve, made.id)
    writing.wait()
    admin.stores.set_options("shop", writes_paused=fault == "paused")
    writing.release()
    done = applying.result()
    team.recover()
    assert (done.state, sum(map(is_console_note, host.writes))) == (State.APPLIED, fault != "paused")
    assert (
        LeavesConsoleNote(on_first_order=False).sentence() in effect_lines(done),
        "could not be left" in done.detail,
    ) == (
        fault == "lost",
        fault != "lost",
    )


def test_a_change_that_is_settled_later_is_noted_then(team, agent, office, host):
    order = office.order()
    host.on("PUT").drop()
    made = agent.approve(complete(agent, order).id)
    assert office.notes(order, "[Woo Assist]") == []
    team.recover()
    assert (agent.get(made.id).observed, len(office.notes(order, "[Woo Assist]"))) == ([], 1)


def test_the_console_s_own_notes_are_not_news(agent, office, host):
    order = office.order()
    made = complete(agent, order)
    office.post(f"orders/{order}/notes", note="[Woo Assist] Hold it.", added_by_user=True)
    plugin(host, ("POST", f"orders/{order}/notes", {"note": "[Woo Assist] By another console."}))
    done = agent.approve(made.id)
    assert (done.state, done.observed) == (State.APPLIED, [])
