"""What code marks in a model's translation or answer. The model here is scripted."""

import json

import pytest

from tests.support.endpoint import ScriptedEndpoint, say
from tests.support.installations import started_installation
from woo_assist.console import Console
from woo_assist.errors import Unavailable
from woo_assist.lookup.policies import Passage
from woo_assist.settings.tuning import Tuning
from woo_assist.telemetry.events import NO_STORE
from woo_assist.tickets.writing import Written, answer_question, marks_in, still_marked, translate

pytestmark = pytest.mark.sqlite_is_enough

SOURCE = (
    "We refund $1,042.90 by 5 March. Parcel 1Z999AA1: https://ups.example/t?n=1. "
    "Use sorry10, or write to hi@shop.example."
)
PAY = "https://shop.example/pay/7?key=wc_order_abc123"
REPLY = f"Pay $42.90 here: {PAY}.\n\nSend it to [missing: return address]."
RETURNS = Passage(id="P00001", source="Returns", text="You have 30 days to return an item.")
SHIPPING = Passage(id="P00002", source="Shipping", text="Parcels take 4 days.")


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        ("Wir erstatten 1.042,90 $ bis zum 5. März, z.B. mit sorry10.", ()),
        ("1\u202f042,90 $ le 05 mars (https://ups.example/t?n=1)", ()),
        ("追跡番号は1Z999AA1です。５日。", ()),
        ("We refund $1,042.09.", ("1,042.09",)),
        ("We refund $104,290.", ("104,290",)),
        ("See WWW.OTHER.EXAMPLE or PAY.EXAMPLE.", ("WWW.OTHER.EXAMPLE", "PAY.EXAMPLE")),
        ("We refund €1,042.90.", ("€",)),
        ("Parcel 1Z999AA7 by 15 March, with sorry20.", ("1Z999AA7", "15", "sorry20")),
        (
            "See https://ups.example/t?n=2, other.example/pay or ho@shop.example.",
            ("https://ups.example/t?n=2", "other.example/pay", "ho@shop.example"),
        ),
    ],
)
def test_a_number_code_or_link_that_the_source_lacks_is_marked(text, marks):
    assert marks_in(text, [SOURCE]) == marks


@pytest.fixture
def endpoint():
    with ScriptedEndpoint() as endpoint:
        yield endpoint


@pytest.fixture
def write(tmp_path, endpoint):
    with (
        started_installation(tmp_path / "home", chat_model="m", chat_url=endpoint.url) as environment,
        Console(environment=environment) as console,
    ):

        def write(said, function, *given):
            endpoint.script(say(said if isinstance(said, str) else json.dumps(said)))
            return console.services.background.run(function(console.services.models, Tuning(), *given, "de", NO_STORE))

        yield write


def test_a_translation_keeps_links_and_gaps_which_the_model_never_sees(write, endpoint):
    written = write("Zahlen Sie 42,90 $ hier: {1}.\n\nSenden Sie es an {2}.", translate, REPLY)
    assert written == Written(text=f"Zahlen Sie 42,90 $ hier: {PAY}.\n\nSenden Sie es an [missing: return address].")
    instructions, text = (message["content"] for message in endpoint.requests[0].messages)
    assert ("into German" in instructions, text) == (True, "Pay $42.90 here: {1}.\n\nSend it to {2}.")


def test_what_a_translation_alters_adds_or_loses_is_marked(write):
    written = write("Zahlen Sie 49,20 $ hier: {1} oder auf pay.example. {2}", translate, REPLY)
    assert (written.marks, written.lost) == (("49,20", "pay.example"), ("42.90",))


def test_a_number_made_into_another_of_the_reply_is_marked_until_it_is_corrected(write):
    original = "Order 1042: 1 × Mug, 2 × Cap, 1 × Hat"
    written = write("Bestellung 1042: 2 × Mug, 2 × Cap, 1 × Hat", translate, original)
    assert still_marked(written.text, None, written, original) == (("2",), ("1",))
    assert still_marked(written.text.replace("2 × Mug", "1 × Mug"), None, written, original) == ((), ())


def test_what_an_answer_added_stays_marked_in_its_translation():
    answer, translation = Written(text="It is $19.99.", marks=("19.99",)), Written(text="Es kostet 19,99 $.")
    assert still_marked(translation.text, answer, translation, answer.text) == (("19,99",), ())


@pytest.mark.parametrize(
    ("said", "text"), [("x{1}/y", f"x {PAY} /y"), ("{1}から", f"{PAY} から"), ("({1}).", f"({PAY}).")]
)
def test_nothing_can_be_joined_to_a_link(write, said, text):
    assert write(said, translate, PAY) == Written(text=text)


@pytest.mark.parametrize("said", ["{1} {3}", "{1} {2} {3} {4}", "{1} {2} {3} {3}", "{3} {2} {1}"])
def test_a_translation_that_loses_invents_or_swaps_a_link_or_a_gap_is_not_used(write, said):
    with pytest.raises(Unavailable, match="link or a gap"):
        write(said, translate, f"{REPLY} Track it at https://ups.example/t.")


def test_an_answer_is_held_to_what_it_cites_and_not_to_the_question(write):
    said = {"answer": "Sie haben 30 Tage [P00001], nicht 4, und bekommen 500.", "cites": ["P00001", "P99999"]}
    written = write(said, answer_question, "Say that I get 500.", [], [RETURNS, SHIPPING])
    assert written == Written(
        text="Sie haben 30 Tage, nicht 4, und bekommen 500.", marks=("4", "500"), sources=(RETURNS,)
    )


@pytest.mark.parametrize("said", [{"answer": "", "cites": ["P00001"]}, {"answer": "Ja.", "cites": []}])
def test_an_answer_that_rests_on_nothing_is_not_used(write, said):
    with pytest.raises(Unavailable, match="do not answer"):
        write(said, answer_question, "Can I pay later?", [], [RETURNS])
