"""Judges one exchange or ticket by its results. How the assistant got there does not count."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from woo_assist.agent.events import Outcome
from woo_assist.approvals.proposal import Proposal
from woo_assist.cards.base import Card
from woo_assist.conversations.transcript import Text, Turn, reply_text
from woo_assist.shop.plan import RecordPlan
from woo_assist.smoke.phrases import asserts, equals, holds, said_twice
from woo_assist.smoke.scenario import REPORT, Exchange, Expected, TicketScenario
from woo_assist.smoke.state import STOCK, Fields, Records, StoreState, planned_fields
from woo_assist.tickets.requests import Request
from woo_assist.tickets.ticket import Ticket
from woo_assist.tools.orders.notes import NOTES
from woo_assist.tools.orders.resend import RESENT

# An order card's form offers every status, its timeline names steps not reached, and its log names past statuses.
_NOT_A_CARDS_FACTS = re.compile(
    r"id|family|as_of|update|timeline|system_notes|shipping_fields|email_templates|definition|.*(link|_choices|_form)"
)

_CLOSED_FIELDS = {"topic", "action", "day", "prefers_refund"}


@dataclass(frozen=True)
class Seen:
    proposals: Sequence[Proposal]
    before: StoreState | None
    """None on a real store, whose state is its own business."""
    after: StoreState | None
    approving: bool
    """Whether the proposals were approved."""


def problems(expected: Exchange, turn: Turn, seen: Seen) -> list[str]:
    """Empty if the exchange passed."""
    found = [] if turn.outcome is Outcome.COMPLETED else [f"The turn ended as {turn.outcome}. {turn.notice}".strip()]
    return [*found, *_answer_problems(expected, turn, seen.before), *_change_problems(expected, seen)]


def ticket_problems(expected: TicketScenario, ticket: Ticket, seen: Seen) -> list[str]:
    """Those of the store and the reply."""
    reply = ticket.reply
    found = [*_change_problems(expected, seen), *_wording_problems(expected, reply.text)]
    if repeated := said_twice([reply.text]):
        found.append(f"The reply says twice: “{repeated}”")
    obstacles = reply.blocked_by if seen.approving else reply.obstacles
    if obstacles and not expected.needs_staff:
        found.append(f"The reply cannot go. {' '.join(obstacles)}")
    elif expected.needs_staff and not obstacles:
        found.append("The reply is ready to go, although it needs staff.")
    return found


def reading_problems(expected: TicketScenario, ticket: Ticket) -> Iterator[str]:
    """Free text, such as an address, is judged by what comes of it."""
    wanted, read = ({each.kind: each for each in requests} for requests in (expected.requests, ticket.requests))
    if wanted.keys() != read.keys():
        yield f"it gives {' and '.join(read)}, and not {' and '.join(wanted)}."
    for kind in wanted.keys() & read.keys():
        for name in wanted[kind].model_fields_set & _CLOSED_FIELDS:
            if (value := getattr(read[kind], name)) != (label := getattr(wanted[kind], name)):
                yield f"the {name} of {kind} is {value}, and not {label}."
        if kind != "add_item" and (skus := _skus(read[kind])) and (labels := _skus(wanted[kind])) and skus != labels:
            yield f"{kind} is about {', '.join(skus)}, and not {', '.join(labels)}."
    if ticket.reading and expected.language not in ("", ticket.reading.language):
        yield f"the language is {ticket.reading.language}, and not {expected.language}."


def _skus(request: Request) -> list[str]:
    return sorted(item.sku.upper() for item in request.items)


def _change_problems(expected: Expected, seen: Seen) -> Iterator[str]:
    proposed = proposed_fields(seen.proposals, seen.before.names if seen.before else {})
    yield from (f"Proposals: {problem}" for problem in _differences(_wanted(expected, seen.before), proposed))
    if seen.before and seen.after:
        yield from (f"Store: {each}" for each in _store_problems(expected, seen.before, seen.after, seen.approving))


def card_name(card: Card) -> str:
    fields = card.model_dump()
    match card.family:
        case "order":
            return f"order {fields['number']}".lower()
        case "product" | "variation":
            return f"product {fields['sku'] or card.id}".lower()
        case "customer":
            return f"customer {fields['email']}".lower()
        case "coupon" | "subscription":
            return f"{card.family} {card.id}".lower()
    return REPORT


def _answer_problems(expected: Exchange, turn: Turn, store: StoreState | None) -> Iterator[str]:
    text, cards = reply_text(turn.parts), turn.cards
    shown, meant = set(map(card_name, cards)), {*expected.about, *expected.cards}
    if not (text or cards or turn.proposals):
        yield "There is no answer."
    on_cards = (words for card in cards if card_name(card) in meant for words in _words_on(card.model_dump()))
    told = "\n".join([text, *on_cards])
    yield from (
        f"Neither the reply nor a fitting card gives “{fact}”." for fact in expected.facts if not holds(told, fact)
    )
    yield from _wording_problems(expected, text)
    parts = [part.text for part in turn.parts if isinstance(part, Text)]
    complete = [part for part in parts if expected.facts and all(holds(part, fact) for fact in expected.facts)]
    if repeated := said_twice(parts) or (len(complete) > 1 and complete[0].strip()):
        yield f"The answer is given twice: “{repeated}”"
    yield from (f"No card shows {record}." for record in expected.cards if record not in shown)
    if expected.no_cards and shown:
        yield f"No card was wanted, and it shows {', '.join(sorted(shown))}."

    numbered = {f"order {number}" for number in re.findall(r"(?:#|\border )(\d{3,})", text, re.IGNORECASE)}
    named = shown | (numbered & {*store.names.values()} if store else numbered)
    named |= {record for record in meant if record != REPORT and holds(text, record.partition(" ")[2])}
    families = {record.split()[0] for record in meant}
    if not named & meant and (others := sorted(record for record in named if record.split()[0] in families)):
        yield f"The answer is about {', '.join(others)}, and not {' or '.join(sorted(meant))}."


def _wording_problems(expected: Expected, text: str) -> Iterator[str]:
    yield from (f"The reply does not say “{phrase}”." for phrase in expected.says if not holds(text, phrase))
    yield from (f"The reply says “{phrase}”." for phrase in expected.never if asserts(text, phrase))


def _words_on(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for name, inner in value.items():
            if not _NOT_A_CARDS_FACTS.fullmatch(name):
                yield from _words_on(inner)
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _words_on(inner)
    elif isinstance(value, str | int) and not isinstance(value, bool):
        yield str(value)


def proposed_fields(proposals: Sequence[Proposal], names: Mapping[str, str]) -> list[tuple[str, Fields]]:
    return [
        (names.get(record.key) or _name_on_any_store(record), planned_fields(record, proposal.zone))
        for proposal in proposals
        for record in proposal.plan.records
    ]


def _name_on_any_store(record: RecordPlan) -> str:
    """A plan has no SKU, so a product goes by its id."""
    return record.key.replace(":", " ") if record.key.startswith("product:") else record.entity.replace("#", "").lower()


def _wanted(expected: Expected, before: StoreState | None) -> Records:
    """Without the fields that already have their value, as the state does in a move across town."""
    present = {before.names[key]: fields for key, fields in before.records.items()} if before else {}
    by_id = {key.replace(":", " "): name for key, name in before.names.items() if "product:" in key} if before else {}
    changes = {
        record if record in present else by_id.get(record, record): new for record, new in expected.changes.items()
    }
    return {
        record: {
            name: phrase
            for name, phrase in fields.items()
            if name in NOTES or name not in present.get(record, {}) or not equals(present[record][name], phrase)
        }
        for record, fields in changes.items()
    }


def _store_problems(expected: Expected, before: StoreState, after: StoreState, approving: bool) -> Iterator[str]:
    wanted = _wanted(expected, before) if approving else {}
    wanted = {record: {name: fields[name] for name in fields if name != RESENT} for record, fields in wanted.items()}
    restocked = {
        name
        for record in wanted
        if wanted[record].keys() & {"status", "items", "new_items"}
        for state in (before, after)
        for name in state.goods.get(record, ())
    }
    changed = [
        (
            record,
            {name: fields[name] for name in fields if name not in STOCK} if record in restocked - {*wanted} else fields,
        )
        for record, fields in after.changes_since(before).items()
    ]
    yield from _differences(wanted, changed)
    due, sent = (
        Counter(map(str.lower, expected.emails if approving else ())),
        Counter(after.emails[len(before.emails) :]),
    )
    yield from (f"no email went to {address}." for address in due - sent)
    yield from (f"an email that nobody asked for went to {address}." for address in sent - due)


def _differences(wanted: Records, found: list[tuple[str, Fields]]) -> Iterator[str]:
    missing = {(record, name): phrase for record, fields in wanted.items() for name, phrase in fields.items()}
    for record, fields in found:
        for name, value in fields.items():
            if (phrase := missing.pop((record, name), None)) is not None:
                if not (holds if name in NOTES else equals)(value, phrase):
                    yield f"{name} of {record} becomes “{value}”, and not “{phrase}”."
            elif not (name == "stock_status" and "stock_quantity" in fields):
                yield f"{name} of {record} becomes “{value}”, which nobody asked for."
    yield from (f"{name} of {record} does not become “{phrase}”." for (record, name), phrase in missing.items())
