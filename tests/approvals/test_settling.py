"""A write whose answer was lost is never made twice, and never recorded as something that it was not."""

import pytest
from typer.testing import CliRunner

from tests.support.approvals import audit_trail, from_console, propose
from tests.support.team import variables_of
from woo_assist.alerts.troubles import troubles
from woo_assist.cli.main import app
from woo_assist.errors import Conflict

TRACKING = {"order": "1042", "carrier": "UPS", "number": "1Z999AA10123456784", "complete": True}


@pytest.fixture
def lose(approver, host):
    """Confirm a change whose request gets a 504, and reaches the store when the gate is released."""

    def lose(tool, **arguments):
        made = propose(approver, tool, **arguments)
        gate = host.on("WRITE", when=from_console).once().time_out()
        lost = approver.approve(made.id)
        assert lost.state == "unknown"
        return lost, gate

    return lose


@pytest.fixture
def after(team, clock):
    def after(**duration):
        clock.advance(**duration)
        team.recover()

    return after


def test_each_reading_is_kept_with_its_time(approver, office, lose, after):
    lost, late = lose("products_update", id=office.product(stock=63), stock_change=5)
    assert "still 63" in lost.detail
    late.release()
    after(minutes=10)
    now = approver.get(lost.id)
    assert "is now 68" in now.detail and now.reading != lost.reading
    assert (now.read_at - lost.read_at).total_seconds() >= 600


@pytest.mark.parametrize("on_screen", [True, False])
@pytest.mark.parametrize("outcome", ["applied", "failed"])
def test_a_decision_on_an_older_reading_is_refused(approver, office, lose, after, on_screen, outcome):
    lost, late = lose("products_update", id=office.product(stock=63), stock_change=5)
    late.release()
    if on_screen:
        after(seconds=5)
    with pytest.raises(Conflict, match="was 63 and is now 68"):
        approver.settle(lost.id, outcome, seen=lost.reading if on_screen else None)
    assert approver.get(lost.id).state == "unknown"
    assert approver.settle(lost.id, "applied").state == "applied"


def test_failed_is_refused_on_a_reading_that_only_the_console_has_seen(approver, office, host, lose, after):
    lost, late = lose("products_update", id=office.product(stock=63), stock_change=5)
    late.release()
    after(seconds=5)
    host.on("GET", when=from_console).firewall()
    with pytest.raises(Conflict, match="was 63 and is now 68"):
        approver.settle(lost.id, "failed")
    assert approver.settle(lost.id, "failed").state == "failed"


@pytest.mark.parametrize("outcome", ["applied", "failed"])
def test_the_command_does_not_settle_on_a_reading_of_its_own(environment, office, lose, clock, outcome):
    clock.advance(minutes=-1)
    lost, late = lose("products_update", id=office.product(stock=63), stock_change=5)
    late.release()
    command = ["proposals", "settle", lost.id, outcome, "--as", "approver"]
    first, second = (CliRunner().invoke(app, command, env=variables_of(environment)) for _ in range(2))
    assert (first.exit_code, "was 63 and is now 68" in first.output, second.exit_code) == (1, True, 0)


@pytest.mark.parametrize("settled", [False, True])
def test_a_coupon_under_another_code_is_held_behind_a_lost_one(approver, lose, settled):
    lost, _ = lose("coupons_create", code="sorry", amount="5", order="1042")
    if settled:
        approver.settle(lost.id, "failed")
    again = propose(approver, "coupons_create", code="sorry-again", amount="5", order="1042")
    assert lost.id in again.obstacle and approver.approve(again.id).state == "pending"
    assert not propose(approver, "coupons_create", code="other", amount="5", order="1043").obstacle


def test_a_replacement_is_not_sent_again_while_the_first_could_land(team, approver, office, lose, after, clock):
    order = office.unshipped_order()
    lost, late = lose("orders_create", **office.goods_call("orders_create", order))
    assert approver.settle(lost.id, "failed").is_watched
    again = approver.propose_again(lost.id)
    assert lost.id in again.obstacle and approver.approve(again.id).state == "pending"

    late.release()
    after(minutes=2)
    (news,) = approver.news()
    assert (news.id, news.state, news.is_watched) == (lost.id, "applied", False) and "arrived late" in news.detail
    assert ("(console)", "applied") in audit_trail(team, lost)
    with team.services.db.read() as session:
        assert [each.key for each in troubles(session, clock(), (), None)] == [f"late {lost.id}"]
    assert approver.approve(again.id).state == "stale"
    assert len(office.get("orders", parent=order)) == 1


def test_the_hold_ends_with_a_reading_after_fifteen_minutes(approver, office, host, lose, clock):
    mug = office.product(stock=63)
    lost, _ = lose("products_update", id=mug, stock_change=5)
    approver.settle(lost.id, "failed")
    counted = propose(approver, "products_update", id=mug, stock_quantity=68)
    assert approver.approve(counted.id).state == "pending"
    assert approver.approve(propose(approver, "products_update", id=mug, name="Mug").id).state == "applied"

    clock.advance(minutes=16)
    outage = host.on("GET", when=from_console).firewall()
    assert "could not be read" in approver.approve(counted.id).detail
    outage.remove()
    assert (approver.approve(counted.id).state, office.stock(mug)) == ("applied", 68)
    assert approver.get(lost.id).state == "failed"


def test_stock_that_lands_late_among_sales_is_in_doubt_again(approver, office, lose, after):
    mug = office.product(stock=63)
    lost, late = lose("products_update", id=mug, stock_change=5)
    approver.settle(lost.id, "failed")
    again = approver.propose_again(lost.id)
    office.put(f"products/{mug}", stock_quantity=50)
    after(minutes=1)
    assert approver.get(lost.id).state == "failed"

    late.release()
    after(minutes=1)
    assert "was 50 and is now 55" in approver.get(lost.id).detail
    assert approver.settle(lost.id, "applied").state == "applied"
    assert (approver.approve(again.id).state, office.stock(mug)) == ("stale", 55)


def test_a_colleagues_repeat_is_stale_once_the_lost_write_went_through(approver, admin, office, lose, after):
    mug = office.product(stock=63)
    lost, late = lose("products_update", id=mug, stock_change=5)
    after(seconds=5)
    repeat = propose(admin, "products_update", id=mug, stock_change=5)
    late.release()
    after(seconds=5)
    approver.settle(lost.id, "applied")
    assert (admin.approve(repeat.id).state, office.stock(mug)) == ("stale", 68)


def test_a_reworded_message_is_held_too_and_a_private_note_is_not(approver, lose):
    lost, _ = lose("order_notes_add", order="1042", note="It ships today", to_customer=True)
    approver.settle(lost.id, "failed")
    assert propose(approver, "order_notes_add", order="1042", note="Ships today", to_customer=True).obstacle
    assert propose(approver, "orders_resend_email", order="1042").obstacle
    assert not propose(approver, "order_notes_add", order="1042", note="Rang her").obstacle
    assert not propose(approver, "order_notes_add", order="1043", note="Ships today", to_customer=True).obstacle


def test_a_status_goes_again_at_once_and_is_not_taken_for_the_first(approver, lose, after):
    lost, _ = lose("orders_update", order="1042", status="completed")
    approver.settle(lost.id, "failed")
    assert approver.approve(approver.propose_again(lost.id).id).state == "applied"
    after(minutes=1)
    assert (approver.get(lost.id).state, approver.get(lost.id).is_watched) == ("failed", False)


def test_the_watch_ends(approver, host, lose, after):
    lost, _ = lose("order_notes_add", order="1042", note="Rang her")
    approver.settle(lost.id, "failed")
    after(minutes=16)
    reads = len(host.requests)
    after(hours=1)
    assert (len(host.requests), approver.get(lost.id).is_watched) == (reads, False)


@pytest.mark.parametrize("settled", ["by reading", "by hand", "by hand, unseen"])
def test_a_request_that_was_never_sent_is_never_applied(approver, office, lose, after, settled):
    lost, late = lose("order_tracking_add", **TRACKING)
    if settled != "by hand, unseen":
        late.release()
    after(seconds=5) if settled == "by reading" else approver.settle(lost.id, "applied")

    done = approver.get(lost.id)
    assert (done.state, done.results[0].written, office.status("1042")) == (
        "partly_applied",
        {"tracking"},
        "processing",
    )
    assert "never sent" in done.detail and not office.notes("1042", "Completed")
    assert not any("Completed" in effect for effect in done.as_json()["effects"])
    assert [change.field for change in approver.propose_again(lost.id).plan.records[0].changes] == ["status"]


def test_a_second_request_whose_answer_is_lost_can_have_gone_through(approver, host, after):
    made = propose(approver, "order_tracking_add", **TRACKING)
    host.on("PUT", r"orders/1042$").once().drop()
    assert approver.approve(made.id).state == "unknown"
    after(seconds=5)
    assert approver.get(made.id).state == "applied"


def test_no_note_states_a_change_that_the_store_does_not_show(approver, office, lose):
    lost, _ = lose("orders_update", order="1042", status="completed")
    assert approver.settle(lost.id, "applied").state == "applied"
    assert not office.notes("1042", "[Woo Assist]")
