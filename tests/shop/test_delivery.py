from datetime import date
from typing import Any

import pytest

from tests.shop.records import KETTLE, MUGS, PLACED, facts, meta_data, note, order, refund
from woo_assist.shop.delivery import DeliveryState
from woo_assist.shop.status import Statuses
from woo_assist.woo.orders import Order

UPS, USPS = "1Z999AA10123456784", "9400111899223197428490"
PICKUP = [{"method_id": "local_pickup"}]


def label(number: str, **fields: Any) -> dict[str, Any]:
    return {"tracking": number, "carrier_id": "usps", "status": "PURCHASED", "created": 1772532000000} | fields


@pytest.mark.parametrize(
    ("of", "state"),
    [
        (order(), DeliveryState.NOT_SHIPPED),
        (order("completed"), DeliveryState.UNKNOWN),
        (order("unexplained"), DeliveryState.UNKNOWN),
        (order("on-hold", date_completed_gmt=PLACED), DeliveryState.UNKNOWN),
        (order("sent"), DeliveryState.SHIPPED),
        (order("delivered"), DeliveryState.DELIVERED),
        (order("partial-shipped"), DeliveryState.PARTLY_SHIPPED),
        (order(shipping_lines=PICKUP), DeliveryState.TO_COLLECT),
        (order("completed", shipping_lines=PICKUP), DeliveryState.COLLECTED),
        (order("completed", needs_processing=False), DeliveryState.NOTHING_TO_SHIP),
        (order(needs_processing=False, line_items=[MUGS | {"product_id": 0}]), DeliveryState.NOT_SHIPPED),
        (order(meta={"_acme_tracking_no": "AC12345678901"}), DeliveryState.UNKNOWN),
        (order(meta={"_acme_shipment_time": "1772532000", "_ga_tracked": "1"}), DeliveryState.NOT_SHIPPED),
    ],
)
def test_the_state_of_an_order_with_no_shipment_on_record(of: Order, state: DeliveryState) -> None:
    delivery = facts(of).delivery
    assert (delivery.state, delivery.shipments) == (state, [])


@pytest.mark.parametrize(
    ("written", "state"),
    [
        (note("Status do pedido alterado de Processando para Enviado.", author="sam"), DeliveryState.UNKNOWN),
        (note("Status do pedido alterado de Processando para Na transportadora."), DeliveryState.UNKNOWN),
        (note("Status do pedido alterado de Na transportadora para Processando."), DeliveryState.NOT_SHIPPED),
        (note("Csomagszám: 50312345678"), DeliveryState.UNKNOWN),
        (note("Számla: 50312345678", 0), DeliveryState.NOT_SHIPPED),
        (note("Rang them on 5035550142", author="sam"), DeliveryState.NOT_SHIPPED),
    ],
)
def test_a_processing_order_may_have_left_in_any_language(written: dict[str, Any], state: DeliveryState) -> None:
    names = {"processing": "Processando", "sent": "Enviado", "carrier": "Na transportadora"}
    assert facts(order(), written, statuses=Statuses(names, {"sent": "shipped"})).delivery.state is state


@pytest.mark.parametrize(("second", "held"), [([11, 12], [{1: 1}, {1: 1, 2: 1}]), ([11, 11, 12], [{}, {}])])
def test_two_labels_do_not_each_hold_the_whole_line(second: list[int], held: list[dict[int, int]]) -> None:
    labels = [label(USPS, product_ids=[11]), label(UPS, product_ids=second)]
    delivery = facts(order("completed", {"wc_connect_labels": labels})).delivery
    assert (delivery.state, [each.items for each in delivery.shipments]) == (DeliveryState.SHIPPED, held)


def test_a_label_is_not_yet_a_shipment_and_a_voided_or_return_label_is_neither() -> None:
    labels = [label(USPS), label("9400111", refund={"status": "pending"}), label("9400222", is_return=True)]
    copies = [{"tracking_provider": "usps", "tracking_number": each["tracking"]} for each in labels]
    meta = {"wcshipping_labels": labels, "_wc_shipment_tracking_items": copies}
    bought, done = facts(order(meta=meta)).delivery, facts(order("completed", meta)).delivery
    assert (str(bought), bought.has_left, bought.may_have_left) == (f"label bought (USPS {USPS})", False, True)
    assert str(done) == f"shipped (USPS {USPS})"
    assert facts(order(meta={"wc_connect_labels": labels[1:]})).delivery.state is DeliveryState.NOT_SHIPPED


@pytest.mark.parametrize(
    "text",
    [
        f"Mug (MUG) x 1 shipped via UPS on March 3, 2026 with tracking number {UPS}.",
        f"Mug (MUG) x 1 wurde am 3. März 2026 mit UPS und der Nummer {UPS} verschickt.",
    ],
)
def test_a_part_shipment_of_shipstation_in_any_language(text: str) -> None:
    delivery = facts(order(meta={"_shipstation_shipped_item_count": "1"}), note(text)).delivery
    assert str(delivery) == f"partly shipped (UPS {UPS})"
    assert [(item.sku, quantity) for item, quantity in delivery.to_ship] == [("MUG", 1), ("KETTLE", 1)]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (f"Bonjour, voici : {UPS}.", [("UPS", UPS, "")]),
        ("Sent by FedEx, 771234567890", [("FedEx", "771234567890", "")]),
        ("Numer przesyłki: 620123456789012345678901", [("", "620123456789012345678901", "")]),
        (
            '<a href="https://t.example/track?n=D10012345678">Hier</a>',
            [("", "D10012345678", "https://t.example/track?n=D10012345678")],
        ),
        ("Call us on 555-014-2000 about your parcel, order #12345678.", []),
        ("Your refund's reference is 123456789012.", []),
        ("Tracking will follow by 2026-03-09: https://shop.example/track-order", []),
    ],
)
def test_a_number_or_a_link_in_a_note_to_the_buyer(text: str, found: list[tuple[str, str, str]]) -> None:
    shipments = facts(order(), note(text, author="sam", to_buyer=True)).delivery.shipments
    assert [(each.carrier, each.number, each.address) for each in shipments] == found


@pytest.mark.parametrize("written", [note(f"Left as {UPS}", author="sam"), note(f"Return label: {UPS}", to_buyer=True)])
def test_a_private_note_or_a_return_label_is_for_staff_alone(written: dict[str, Any]) -> None:
    delivery = facts(order(), written).delivery
    assert (delivery.state, delivery.shipments) == (DeliveryState.UNKNOWN, [])
    assert [each.number for each in delivery.mentions] == [UPS]


def test_the_carriers_status_is_read_by_the_key_of_its_entry() -> None:
    tracked = {"_wc_shipment_tracking_items": {"1": {"tracking_provider": "ups", "tracking_number": UPS}}}
    said = {"1": {"status": "delivered", "status_date": "2026-03-06 14:00:00"}}
    delivery = facts(order("completed", tracked | {"shipment_status": said})).delivery
    assert (delivery.state, delivery.delivered_on) == (DeliveryState.DELIVERED, date(2026, 3, 6))
    unpaid_account = {"ts_shipment_status": {"1": {"status": "insufficient_balance"}}}
    assert facts(order("completed", tracked | unpaid_account)).delivery.shipments[0].status == ""


def test_a_refunded_item_is_not_still_to_come() -> None:
    kettle = {"quantity": -1, "meta_data": meta_data({"_refunded_item_id": "2"})}
    delivery = facts(order(), refunds=[refund(1, "40", line_items=[kettle])]).delivery
    assert [(item.sku, quantity) for item, quantity in delivery.to_ship] == [("MUG", 2)]


@pytest.mark.parametrize(
    ("key", "product", "short"),
    [
        ("Backordered", {}, [1]),
        ("Lieferrückstand", {"backorders": "notify"}, [1]),
        ("Gravuren", {"backorders": "no"}, []),
        ("Größe", {"backorders": "notify", "attributes": [{"name": "Größe"}]}, []),
    ],
)
def test_a_backorder_in_any_language(key: str, product: dict[str, Any], short: list[int]) -> None:
    of = order(line_items=[MUGS | {"meta_data": meta_data({key: "1"})}, KETTLE])
    assert [quantity for _, quantity in facts(of, products={1: product}).delivery.backordered] == short


def test_the_latest_notes_leave_out_routine_and_keep_the_latest_by_a_person() -> None:
    routine = "Stock levels reduced: Mug 5→3", "Order status changed from Processing to On hold.", "[Woo Assist] …"
    routine += "Payment via Card (WooPayments) (txn_1).", "Stripe charge complete (Charge ID: ch_1)"
    others = (note(f"Gateway {number}") for number in range(4))
    found = facts(order(), note("Nie wysyłać!", author="sam"), *others, *map(note, routine))
    assert [each.note for each in found.latest_notes] == ["Gateway 3", "Gateway 2", "Nie wysyłać!"]


@pytest.mark.parametrize(("name", "value"), [("husnummer", "12 B"), ("cislo_popisne", "1520/4"), ("number", "1")])
def test_a_new_street_leaves_the_old_house_number_behind_in_any_language(name: str, value: str) -> None:
    meta = {f"_shipping_{name}": value, "_shipping_ring_first": "1"}
    old = order(meta=meta, shipping={"address_1": "Old Street"}).shipping
    assert [each.name for each in old.changed({"address_1": "New Street 7"}).added] == ["ring_first"]
