import asyncio
import json
from dataclasses import dataclass, field
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from woo_assist.agent.chat_service import ReplyFinished
from woo_assist.agent.messages import AssistantMessage, ConsoleMessage, ToolMessage, UserMessage
from woo_assist.agent.tools import ToolSpec
from woo_assist.commands.interpreter import COMMANDS, CommandChat, is_command
from woo_assist.tools.catalog import CATALOG
from woo_assist.values import Reference

DEFINITIONS = {definition.tool: definition for definition in CATALOG}
MUG = Reference("product", "7")
CHAT = CommandChat(lambda tool: f"No {tool}.", "Connect a model.", clock=lambda: datetime(2026, 3, 20, tzinfo=UTC))


@dataclass
class Turn:
    calls: list = field(default_factory=list)
    text: str = ""


def turn(typed, found=None, failing=(), without=()):
    """Run a command to its end. `found` gives each tool's references."""
    tools = [ToolSpec(name, "", {}) for name in DEFINITIONS if name not in without]
    messages = [UserMessage("/orders"), ToolMessage("old", "orders_list", ""), UserMessage(typed)]
    result = Turn()

    async def run():
        for _ in range(7):
            *texts, finished = [event async for event in CHAT.stream(messages, tools)]
            assert isinstance(finished, ReplyFinished)
            result.text += "".join(delta.text for delta in texts)
            if not finished.calls:
                return result
            messages.append(AssistantMessage(calls=finished.calls))
            for made in finished.calls:
                result.calls.append((made.name, json.loads(made.arguments)))
                references = tuple((found or {}).get(made.name, ()))
                messages.append(
                    ToolMessage(made.id, made.name, "", made.name not in failing, f"{made.name}.", references)
                )
            messages.append(ConsoleMessage("A nudge."))
        raise AssertionError("the command never ended")

    return asyncio.run(run())


def listed(**filters):
    return "orders_list", {**filters, "per_page": 10}


def days(after, before):
    return "analytics_products", {"after": after, "before": before}


def status(order, value):
    return "orders_update", {"order": order, "status": value}


LINK = "https://shop2.example:8443/wp-admin/admin.php?page=wc-orders&action=edit&id=5310"
LAST_CALLS = {
    f"/order {LINK}": ("orders_get", {"order": LINK}),
    f"/status {LINK} completed": status(LINK, "completed"),
    f"/note {LINK} Rang her": ("order_notes_add", {"order": LINK, "note": "Rang her"}),
    "/orders on hold last 14 days": listed(status="on-hold", period="last_14_days"),
    "/orders on hold sum": listed(status="on-hold", sum=True),
    "/shipping to US, Alaska 99501": ("shipping_rates", {"country": "US", "state": "Alaska", "postcode": "99501"}),
    "/shipping UK, SW1A 1AA": ("shipping_rates", {"country": "UK", "state": "", "postcode": "SW1A 1AA"}),
    "/orders pending, on hold": listed(status="pending,on-hold"),
    "/orders pending and failed last week": listed(status="pending,failed", period="last_week"),
    "/orders Pick and pack": listed(status="pick-and-pack"),
    "/orders processing older than 3 days": listed(status="processing", older_than=3),
    "/orders largest last month": listed(sort="largest", period="last_month"),
    "/orders 126,56 oldest first": listed(sort="oldest", total="126,56"),
    "/policy returns": ("policies_search", {"query": "returns"}),
    "/best-customers": ("customers_list", {"sort": "spend"}),
    "/category Camp kitchen": ("products_list", {"category": "Camp kitchen"}),
    "/sales past 90 days": ("analytics_orders", {"period": "last_90_days", "compare": True}),
    "/order 1042": ("orders_get", {"order": "1042"}),
    "  /ORDER   # 1042. ": ("orders_get", {"order": "1042"}),
    "/order#WC-1042": ("orders_get", {"order": "WC-1042"}),
    "/order ID: 5310": ("orders_get", {"order": "id:5310"}),
    "/orders": listed(),
    "/orders On Hold": listed(status="on-hold"),
    "/orders awaiting shipment": listed(status="awaiting-shipment"),
    "/orders Last  Week": listed(period="last_week"),
    "/orders on hold, last_week": listed(status="on-hold", period="last_week"),
    "/orders today canceled": listed(status="cancelled", period="today"),
    "/orders failed since 1 March": listed(status="failed", after="2026-03-01"),
    "/find  O’Brien": ("orders_list", {"search": "O’Brien"}),
    "/find Ann <ann@example.com>": ("orders_list", {"email": "ann@example.com"}),
    '/product "blue mug"': ("products_list", {"search": "blue mug"}),
    "/low-stock": ("products_list", {"low_stock": True}),
    "/Low stock": ("products_list", {"low_stock": True}),
    "/coupon SPRING 10": ("coupons_list", {"code": "SPRING 10"}),
    "/sales": ("analytics_orders", {"period": "last_30_days", "compare": True}),
    "/sales past 7 days": ("analytics_orders", {"period": "last_7_days", "compare": True}),
    "/top 2026-03-01": days("2026-03-01", "2026-03-01"),
    "/top 2026-03-01..2026-03-15": days("2026-03-01", "2026-03-15"),
    "/top 2026-03-01 2026-03-15": days("2026-03-01", "2026-03-15"),
    "/top from Dec 20th to 5 January": days("2025-12-20", "2026-01-05"),
    "/top in February 2024": days("2024-02-01", "2024-02-29"),
    "/top november": days("2025-11-01", "2025-11-30"),
    "/top 13/2/2026 - 3/14/2026": days("2026-02-13", "2026-03-14"),
    "/status #1042 to On hold": status("1042", "on-hold"),
    "/status complete 1042 1042": status("1042", "completed"),
    "/status 1042 3PL hold": status("1042", "3pl-hold"),
    "/status 3PL hold JT-0931": status("JT-0931", "3pl-hold"),
    "/status 1042 to Stage 2": status("1042", "stage-2"),
    "/status 99 and 100 at 3PL": ("orders_bulk_update", {"orders": ["99", "100"], "status": "at-3pl"}),
    "/status completed 99 100": ("orders_bulk_update", {"orders": ["99", "100"], "status": "completed"}),
    "/status 1042 stage-2": status("1042", "stage-2"),
    "/status 1042,#1043 and 1044 Completed": (
        "orders_bulk_update",
        {"orders": ["1042", "1043", "1044"], "status": "completed"},
    ),
    "/cancel order #1042": status("1042", "cancelled"),
    "/cancel 1042 and 1043": ("orders_bulk_update", {"orders": ["1042", "1043"], "status": "cancelled"}),
    "/customer Ann": ("orders_list", {"search": "Ann"}),
    "/products mug": ("products_list", {"search": "mug"}),
    "/refund #1042 10.00": status("1042", "refunded"),
    "/refunds Last week": ("refunds_list", {"period": "last_week"}),
    "/refunds too  small": ("refunds_list", {"search": "too small"}),
    "/subscription #401": ("subscriptions_list", {"id": "401"}),
    "/subscription order 1042": ("subscriptions_list", {"order": "1042"}),
    "/subscriptions <ann@example.com>": ("subscriptions_list", {"email": "ann@example.com"}),
    "/pause Subscription #401": ("subscriptions_update", {"id": "401", "action": "pause"}),
    "/resume 401": ("subscriptions_update", {"id": "401", "action": "resume"}),
    "/delete order 1042": status("1042", "trash"),
    "/note #1042: 2 mugs  broke.\nSent MORE": (
        "order_notes_add",
        {"order": "1042", "note": "2 mugs  broke.\nSent MORE"},
    ),
    "/extend SPRING 10 until 31 January 2027": ("coupons_update", {"code": "SPRING 10", "expires": "2027-01-31"}),
    "/extend sorry-1042 5 uses": ("coupons_update", {"code": "sorry-1042", "usage_limit": 5}),
    "/extend X1 2027-01-31, Unlimited uses": (
        "coupons_update",
        {"code": "X1", "expires": "2027-01-31", "usage_limit": 0},
    ),
    "/extend X1 2 times and 2027-01-31": ("coupons_update", {"code": "X1", "expires": "2027-01-31", "usage_limit": 2}),
    "/track 1042 Royal Mail RR 1234 5678 5GB, complete": (
        "order_tracking_add",
        {"order": "1042", "carrier": "Royal Mail", "number": "RR 1234 5678 5GB", "complete": True},
    ),
    "/track #1042 1Z999": (
        "order_tracking_add",
        {"order": "1042", "carrier": "", "number": "1Z999", "complete": False},
    ),
    "/attention refund due": ("orders_attention", {"reason": "refund_due"}),
    "/replace 1042": ("orders_get", {"order": "1042"}),
    "/resend 1042": ("orders_resend_email", {"order": "1042"}),
    "/resend 1042 Customer invoice": ("orders_resend_email", {"order": "1042", "template": "customer_invoice"}),
    "/stock MUG 0": ("products_update", {"id": 7, "stock_quantity": 0}),
    "/stock MUG + 5": ("products_update", {"id": 7, "stock_change": 5}),
    "/stock MUG -3": ("products_update", {"id": 7, "stock_change": -3}),
    "/price MUG 19,99": ("products_update", {"id": 7, "regular_price": "19,99"}),
    "/price MUG to $19.99": ("products_update", {"id": 7, "regular_price": "$19.99"}),
    "/price MUG 19,99 €": ("products_update", {"id": 7, "regular_price": "19,99 €"}),
}


@pytest.mark.parametrize("typed", LAST_CALLS)
def test_a_command_makes_calls_that_the_catalog_accepts(typed):
    made = turn(typed, {"products_list": [MUG]}).calls
    assert [each for each in made if each[0] != "show_cards"][-1] == LAST_CALLS[typed]
    for name, arguments in made:
        DEFINITIONS[name].model_validate(arguments)


def test_a_pasted_link_alone_shows_its_order():
    assert turn(LINK).calls == [("orders_get", {"order": LINK})]


def test_every_command_is_tried_above_and_listed_by_help():
    assert {command.name for command in COMMANDS} - {typed.split()[0] for typed in LAST_CALLS} == {"/help", "/more"}
    assert all(command.usage in turn("/help").text for command in COMMANDS)
    assert turn("/").text == turn("/help").text
    assert turn("/help /note").text.startswith("/note 1042 TEXT")


def test_every_record_of_a_page_gets_its_card():
    done = turn("/orders", {"orders_list": [Reference("order", str(n)) for n in range(12)]})
    assert [len(arguments["references"]) for _, arguments in done.calls[1:]] == [10, 2]


@pytest.mark.parametrize("name", ["Ann Lee", "ann lee", "Mrs Ann M. Lee", "Tom and Jo Baker", "山田太郎"])
@pytest.mark.parametrize("wording", ["{}", "find {}", "orders for {}"])
def test_a_name_is_looked_up(wording, name):
    assert turn(wording.format(name)).calls[0] == ("customers_list", {"search": name})


def test_a_failure_is_the_answer():
    assert turn("/order 9", failing=["orders_get"]) == Turn([("orders_get", {"order": "9"})], "orders_get.")
    assert turn("/stock MUG 1", failing=["products_list"]).text == "products_list."
    assert turn("/product mug", {"products_list": [MUG]}, failing=["show_cards"]).text.endswith("show_cards.")


def test_find_gives_each_customer_and_their_orders():
    people = [Reference("customer", "12"), Reference("customer", "ann@example.com")]
    done = turn("/find Ann", {"customers_list": people, "orders_list": [Reference("order", "5")]})
    assert done.calls[1:3] == [("orders_list", {"customer_id": 12}), ("orders_list", {"email": "ann@example.com"})]
    assert [card["family"] for card in done.calls[3][1]["references"]] == ["customer", "customer", "order"]
    crowd = turn("/find Ann", {"customers_list": [Reference("customer", str(n)) for n in range(5)]})
    assert [name for name, _ in crowd.calls] == ["customers_list", "show_cards"]


def test_find_says_nothing_of_customers_when_given_an_order_number():
    found = {"orders_list": [Reference("order", "48")]}
    assert turn("/find #48", found).text == "orders_list."
    assert turn("/find #48").text == turn("/find Ann", found).text == "customers_list.\norders_list."


def test_orders_points_to_find_when_the_store_has_no_such_status():
    assert "use /find" in turn("/orders Tom Baker", failing=["orders_list"]).text
    assert turn("/orders on hold", failing=["orders_list"]).text == "orders_list."


def test_a_sku_with_spaces_that_names_a_variation():
    look_up, update = turn("/stock TEE BLUE 2 12", {"products_list": [Reference("variation", "3/31")]}).calls
    assert look_up == ("products_list", {"sku": "TEE BLUE 2"})
    assert update == ("product_variations_update", {"product_id": 3, "id": 31, "stock_quantity": 12})
    DEFINITIONS[update[0]].model_validate(update[1])


@pytest.mark.parametrize("matches", [[], [MUG, Reference("product", "8")]])
def test_a_sku_must_match_exactly_one_product(matches):
    done = turn("/price MUG 5", {"products_list": matches})
    assert "nothing was proposed" in done.text
    assert {name for name, _ in done.calls} <= {"products_list", "show_cards"}


def test_a_tool_that_is_not_offered():
    assert turn("/note 1042 Hi", without=["order_notes_add"]) == Turn([], "No order_notes_add.")


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        *((name, "") for name in ["/order", "/find", "/product", "/coupon", "/refund", "/resend"]),
        ("/order ann@example.com", "use /find"),
        ("/cancel", ""),
        ("/cancel 1042 she ordered 2 by mistake", "use /note"),
        ("/order 1 2 3 4 5", "At most 4"),
        ("/orders 1042", "use /order"),
        ("/orders last 0 days", "A period is"),
        ("/sales someday", "A period is"),
        ("/sales 2026-11-31", "no such date"),
        ("/sales 3/4/2026", "2026-03-04 or 2026-04-03"),
        ("/status 1042", ""),
        ("/status 1042 1043", ""),
        ("/status completed", ""),
        ("/note 1042", ""),
        ("/note call her back", ""),
        ("/resend 1042 ann@example.com", "billing address"),
        ("/refund 1042, 1043", "One order"),
        ("/stock MUG", ""),
        ("/stock MUG 1.5", ""),
        ("/stock MUG - 5", "-5 to take 5 away"),
        ("/price MUG -5", ""),
        ("/price MUG 10%", ""),
        ("/price MUG 5 off", ""),
    ],
)
def test_a_wrong_use_gets_the_usage(typed, words):
    done = turn(typed)
    assert done.calls == []
    assert f"Usage: {typed.split()[0]}" in done.text
    assert words in done.text


@pytest.mark.parametrize(
    ("typed", "offered"), [("/odrer 1", "/order 1042"), ("/complete 1", "/status"), ("/zzz", "/help")]
)
def test_an_unknown_command_gets_the_nearest(typed, offered):
    assert offered in turn(typed).text


@pytest.mark.parametrize(
    ("typed", "command"),
    [
        ("show recent orders", "/orders"),
        ("Where is #1042?", "/order 1042"),
        ("what's the status of order 1042", "/order 1042"),
        ("1042", "/order 1042"),
        ("555-0142", "/find 555-0142"),
        ("An Nguyen", "/find An Nguyen"),
        ("nguyen van an", "/find nguyen van an"),
        ("Lam To", "/find Lam To"),
        (" ann@example.com ", "/find ann@example.com"),
        ("orders for ann@example.com", "/find ann@example.com"),
        ("(503) 555-0142", "/find (503) 555-0142"),
        ("Sales last week", "/sales last week"),
        ("today's sales", "/sales today"),
        ("best sellers this month please", "/top this month"),
        ("show me on hold orders", "/orders on hold"),
        ("what is low on stock?", "/low-stock"),
    ],
)
def test_plain_wording_runs_a_command_and_says_which(typed, command):
    done = turn(typed)
    assert not is_command(typed)
    assert done.text.startswith(f"Ran {command}\n")
    assert done.calls == turn(command).calls != []


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("cancel order 1042", "/cancel"),
        ("cancel orders", "/cancel"),
        ("wo bleibt mein Paket", "/find"),
        ("complete all orders today", "/status"),
        ("refund #1042", "/refund"),
        ("orders over $100 last week", "/orders"),
        ("sales of mugs last week", "/sales"),
        ("change the email on 1042 to ann@example.com", "/help"),
        ("2026-03-01", "/help"),
        ("good morning", "/help"),
    ],
)
def test_other_wording_runs_nothing(typed, offered):
    done = turn(typed)
    assert done.calls == []
    assert offered in done.text
    assert done.text.endswith("Connect a model.")


PIECES = ["1042", "#", "-", "+", ",", " ", "\n", "to", "0000-00", "feb 30", "²", "٣", "id:", '"', "@", "last week"]


@given(
    st.sampled_from(["", "/", *(command.name for command in COMMANDS)]), st.lists(st.sampled_from(PIECES), max_size=6)
)
def test_any_text_gets_an_answer(name, pieces):
    assert turn(f"{name} {''.join(pieces)}").text


@pytest.mark.parametrize("rest", ["", "X1", "X1 5", "X1 0 uses", "X1 31 January", "X1 March 2027", "X1 1/2/2027"])
def test_an_unclear_extension_proposes_nothing(rest):
    answer = turn(f"/extend {rest}")
    assert (answer.calls, "Usage: /extend" in answer.text) == ([], True)
