"""What the scripted model does for each question: a reply for each model call of the turn."""

from itertools import repeat

from tests.support.endpoint import Response, call, calls, chunk, say

MODEL = "bench-model"
STAFF_PREFIX = "[Staff] "

USUAL = "Where is order 1042, and do we have more mugs?"
ANSWER = (
    "I found order 1042, and its card is above with the items, the address and the notes. "
    "The store has no record of a problem with it. I also searched the catalog for mugs, and there are some to offer. "
    "If the customer wants one added, place a new order for her, since an order's items are edited in wp-admin."
)
LAST_WORDS = "items are edited in"
ONE_READ = "Look up one product."
LONG_REPLY = "Write without end."
LONG_STREAM = "Think without end."
LARGE_PAGE = "List a million orders."
LARGE_BULK = "Complete 10,000 orders."
MANY_CARDS = "Show 10,000 cards."
BUYER = "ann@example.com"
TICKET = "Hello, has order 1042 left you yet? Thanks, Ann."
DONE = "That is all."

OFFERED_BYTES = 200 * 2**20
"""What a stream past its limit would come to, if it were read to its end."""

_SENTENCES = "There is more to say about this. " * 30


def _endless(field: str):
    return lambda _: Response(repeat(chunk(**{field: _SENTENCES}), OFFERED_BYTES // len(_SENTENCES)))


SCRIPTS = {
    USUAL: [
        calls(call("orders_get", order="1042"), call("products_list", search="mug", per_page=5)),
        call("show_cards", references=[{"family": "order", "id": "1042"}]),
        say(ANSWER),
    ],
    ONE_READ: [call("products_list", search="mug", per_page=5), say(DONE)],
    LONG_REPLY: [say(_SENTENCES * 20)],
    LONG_STREAM: [_endless("reasoning")],
    LARGE_PAGE: [call("orders_list", per_page=1_000_000), say(DONE)],
    LARGE_BULK: [call("orders_bulk_update", orders=list(map(str, range(10_000))), status="completed"), say(DONE)],
    MANY_CARDS: [call("show_cards", references=[{"family": "order", "id": str(n)} for n in range(10_000)]), say(DONE)],
}


def next_step(request):
    if "response_format" in request.body:
        return say('{"request": {"kind": "delivery"}, "also": []}')
    messages = request.messages
    asked = max(at for at, message in enumerate(messages) if message["role"] == "user" and _text(message) in SCRIPTS)
    return SCRIPTS[_text(messages[asked])][sum(message["role"] == "assistant" for message in messages[asked:])]


def _text(message) -> str:
    return message["content"].rpartition(STAFF_PREFIX)[2] if isinstance(message["content"], str) else ""
