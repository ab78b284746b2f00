"""What code keeps of a model's reading, and the one call that asks for it. The model here is scripted."""

import json
from datetime import date

import pytest
from jsonschema import validate

from tests.support.endpoint import Response, ScriptedEndpoint, chunk, fail, say
from tests.support.installations import started_installation
from tests.support.sdk_types import check_request
from tests.support.tickets import reads
from woo_assist.console import Console
from woo_assist.errors import Unavailable
from woo_assist.settings.tuning import Tuning
from woo_assist.telemetry.events import NO_STORE
from woo_assist.tickets import reading_prompt
from woo_assist.tickets.reading import ModelSaid, checked, read_requests
from woo_assist.tickets.requests import NewAddress, Request, RequestedItem
from woo_assist.woo.orders import Address as OrderAddress
from woo_assist.woo.orders import LineItem, Order

pytestmark = pytest.mark.sqlite_is_enough


def line(name, sku, quantity, product, variation=0):
    fields = {"name": name, "sku": sku, "quantity": quantity, "product_id": product, "variation_id": variation}
    return LineItem.model_validate(fields | {"total": "1"})


ORDER = Order.model_construct(
    line_items=(line("Camp Mug", "MUG", 4, 1), line("Cap - Red", "CAP", 1, 2, 21), line("Cap - Blue", "CAP", 1, 2, 22)),
    shipping=OrderAddress(first_name="Ann", address_1="5 Old Road", state="OR", country="US"),
    customer_note="The door code is 7731.",
)
DELIVERY = reads({"kind": "delivery"}, language="de")


def kept(request, words="", order=ORDER, language="en"):
    reading, doubts = checked(ModelSaid(language=language, request=request), words, order)
    return reading.requests[0], doubts


@pytest.mark.parametrize(
    ("said", "sku", "quantity", "doubted"),
    [
        ({"sku": "MUG", "quantity": 2}, "MUG", 2, False),
        ({"sku": "mug", "quantity": "2"}, "MUG", 2, False),
        ({"sku": "Camp Mug", "quantity": None}, "MUG", None, False),
        ({"sku": "MUG", "quantity": 0}, "MUG", None, False),
        ({"sku": "MUG", "quantity": 40}, "MUG", None, True),
        ({"sku": "id:22"}, "id:22", None, False),
    ],
)
def test_an_item_is_named_as_the_order_has_it(said, sku, quantity, doubted):
    request, doubts = kept({"kind": "damaged", "items": [said]})
    assert (request.items, bool(doubts)) == ((RequestedItem(sku=sku, quantity=quantity),), doubted)


@pytest.mark.parametrize(
    "items",
    [[{"sku": "TENT"}], [{"sku": "MUG"}, {"sku": "TENT"}], [{"sku": "CAP"}], [{"sku": "MUG", "quantity": -1}], "all"],
)
def test_an_item_that_is_not_on_the_order_never_becomes_the_whole_order(items):
    request, doubts = kept({"kind": "cancel", "items": items})
    assert (request, len(doubts)) == (Request(kind="cancel", items_unclear=True), 1)


def test_something_to_add_need_not_be_on_the_order():
    assert kept({"kind": "add_item", "items": [{"sku": "tent"}]})[0].items == (RequestedItem(sku="tent"),)


def test_adding_what_is_already_on_the_order_is_doubted():
    request, [doubt] = kept({"kind": "add_item", "items": [{"sku": "MUG"}]}, "Please add a towel.")
    assert request.items == (RequestedItem(sku="MUG"),) and "already on the order" in doubt


MOVED = "Send it to 112 Elm St., #4, Salem 97301 today or tomorrow."


@pytest.mark.parametrize(
    ("said", "address", "doubted"),
    [
        (
            {"address_1": "112 elm st", "address_2": "#4", "postcode": 97301},
            {"address_1": "112 Elm St", "address_2": "#4", "postcode": "97301"},
            False,
        ),
        ({"city": "Salem", "state": "OR", "country": "US", "company": None}, {"city": "Salem"}, False),
        ({"city": "Salem", "state": "MA"}, {"city": "Salem"}, True),
        ({"address_1": "12 Elm St", "city": "Salem"}, None, True),
        ({"address_1": "112 Elm St", "postcode": "97310"}, None, True),
        ({"address_1": "", "city": ""}, None, False),
        ({"address_1": "today or tomorrow"}, None, True),
    ],
)
def test_an_address_must_be_in_the_customers_words(said, address, doubted):
    request, doubts = kept({"kind": "address", "address": said}, MOVED)
    assert (request.address, bool(doubts)) == (address and NewAddress(**address), doubted)


@pytest.mark.parametrize("country", ["Österreich", "AT"])
def test_a_country_in_the_customers_language_becomes_its_code(country):
    said = {"kind": "address", "address": {"address_1": "Hauptstraße 5", "country": country}}
    request, doubts = kept(said, "Bitte an Hauptstraße 5, Österreich.", language="de-AT")
    assert (request.address, doubts) == (NewAddress(address_1="Hauptstraße 5", country="AT"), ())


def test_a_code_must_be_in_the_message_and_a_field_must_belong_to_its_kind():
    said = {"kind": " Discount", "coupon": "WELCOME10", "topic": "erase", "address": {"city": "Salem"}}
    assert kept(said, "I forgot welcome10. Salem") == (Request(kind="discount", coupon="welcome10"), ())
    assert kept(said, "I forgot my code.")[0] == Request(kind="discount")


@pytest.mark.parametrize("also", [None, [], [{"kind": "lost"}]])
def test_a_repeat_counts_once(also):
    reading, _ = checked(ModelSaid(language="German", request={"kind": "lost"}, also=also), "", None)
    assert ([each.kind for each in reading.requests], reading.language) == (["lost"], "en")


def test_staff_are_told_when_the_list_of_items_is_full():
    items = [{"sku": f"TEE-{n}"} for n in range(reading_prompt.MOST_ITEMS)]
    assert kept({"kind": "add_item", "items": items[1:]})[1] == ()
    assert "names more" in kept({"kind": "add_item", "items": items})[1][0]


def test_each_example_is_in_the_form_that_the_model_is_held_to():
    for _, answer in reading_prompt.EXAMPLES:
        validate(json.loads(answer), reading_prompt.SCHEMA)


@pytest.fixture
def endpoint():
    with ScriptedEndpoint() as endpoint:
        yield endpoint


@pytest.fixture
def api():
    return "chat"


@pytest.fixture
def read(tmp_path, endpoint, api):
    with (
        started_installation(tmp_path / "home", chat_model="m", chat_url=endpoint.url, chat_api=api) as environment,
        Console(environment=environment) as console,
    ):

        def read(*steps, text="Wo ist mein Paket?", **tuning):
            endpoint.script(*steps)
            reading = read_requests(console.services.models, Tuning(**tuning), text, ORDER, date(2026, 3, 2), NO_STORE)
            return console.services.background.run(reading)

        yield read


@pytest.mark.parametrize(
    ("api", "path"),
    [
        ("chat", ("response_format", "json_schema", "schema")),
        ("responses", ("text", "format", "schema")),
        ("messages", ("output_config", "format", "schema")),
        ("ollama", ("format",)),
    ],
)
def test_one_small_call_with_no_tools_holds_the_model_to_the_form(read, endpoint, api, path):
    mail = "From: ann@example.com\nSubject: Paket\n\nWo ist es?\n\nOn Monday, Shop wrote:\n> Your invoice is ready."
    result = read(DELIVERY, text=mail, feature_models={"reading": "small"})
    assert (result.reading.language, result.reading.requests) == ("de", (Request(kind="delivery"),))
    assert (result.model, result.version.isdigit()) == ("small", True)
    [request] = endpoint.requests
    form = request.body
    for name in path:
        form = form[name]
    limits = [each.get("maxItems") for each in (form["properties"]["also"], form["$defs"]["items"])]
    assert form["$defs"]["request"] == reading_prompt.SCHEMA["$defs"]["request"]
    assert form["required"] == ["language", "wants", "request", "also"]
    assert (request.tool_names, limits) == ([], [None, None] if api == "messages" else [3, 6])
    if api != "ollama":
        check_request(api, request.body)
    assert request.messages[-1]["content"] == (
        "Today: 2026-03-02\nOrdered: MUG (4 x Camp Mug); id:21 (1 x Cap - Red); id:22 (1 x Cap - Blue)\n"
        'Message: "Paket\\nWo ist es?"'
    )
    assert sum(len(message["content"]) for message in request.messages) < 5000


@pytest.mark.parametrize(
    ("refusal", "refused", "still_sent"),
    [
        ("This response_format type is unavailable now", "response_format", "temperature"),
        ("Unsupported value: 'temperature' does not support 0", "temperature", "response_format"),
    ],
)
def test_what_an_endpoint_refuses_is_left_out_from_then_on(read, endpoint, refusal, refused, still_sent):
    read(fail(400, {"error": {"message": refusal}}), DELIVERY)
    read(DELIVERY)
    assert [(refused in each.body, still_sent in each.body) for each in endpoint.requests[1:]] == [(False, True)] * 2


def test_a_refusal_for_another_reason_does_not_cost_later_calls_their_form(read, endpoint):
    with pytest.raises(Unavailable):
        read(fail(400), fail(400))
    read(DELIVERY)
    assert "response_format" in endpoint.requests[-1].body


@pytest.mark.parametrize("pieces", [['{"sku": "MUG", "quantity": 1},'] * 30, [f"{n}," for n in range(2000)]])
def test_a_model_that_repeats_itself_or_never_ends_is_stopped(read, pieces):
    with pytest.raises(Unavailable, match="end of its answer"):
        read(Response(chunk(content=each) for each in pieces))


def test_an_indented_list_of_like_items_is_no_repeat(read):
    items = [{"sku": f"TEE-{n}", "quantity": None} for n in range(12)]
    said = json.dumps({"request": {"kind": "add_item", "items": items}}, indent=4)
    assert len(read(say(said)).reading.requests[0].items) == 12


def test_a_wrong_form_is_corrected_once_and_then_given_up(read):
    wrong = say('{"request": {"kind": "refund_everything"}}')
    assert read(wrong, DELIVERY).reading.requests == (Request(kind="delivery"),)
    with pytest.raises(Unavailable, match="wrong form"):
        read(wrong, say("Sure!"))
