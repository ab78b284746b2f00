"""Turns a real turn into a scenario file, for a lead to finish."""

import json
import re
from collections.abc import Iterator
from textwrap import wrap

from woo_assist.approvals.proposal import State
from woo_assist.conversations.actions import ChatActions
from woo_assist.conversations.transcript import Turn
from woo_assist.errors import InvalidInput
from woo_assist.smoke.grading import card_name, proposed_fields
from woo_assist.smoke.scenario import ScenarioKind
from woo_assist.telemetry.events import Rating

EARLIER_MESSAGES = 10


def file_name(turn_id: str) -> str:
    return f"turn-{turn_id}.toml"


def draft_scenario(chat: ChatActions, turn_id: str) -> str:
    """What the turn did goes in comments only, since it may be the very thing that was wrong."""
    turn = chat.turn(turn_id)
    if turn.model is None:
        raise InvalidInput("A command answered this message, so there is no model to test.")
    store, stored = chat.conversation(turn.conversation_id).store, chat.ticket(turn.conversation_id)
    ticket = stored.newest if stored else None
    earlier = [one.question for one in chat.turns(turn.conversation_id) if one.number < turn.number][-EARLIER_MESSAGES:]
    kind = ScenarioKind.WRITE if turn.proposals else ScenarioKind.MULTI_TURN if earlier else ScenarioKind.LOOKUP
    changes = proposed_fields(turn.proposals, {})
    records = [*map(card_name, turn.cards), *_orders_read(turn), *(record for record, _ in changes)]
    lines = [
        "# This file holds customer data. Keep it as you would an order, and out of public repositories.",
        "# Say at the end what should have happened, then run it. The store is only read:",
        f"#     woo-assist smoke {file_name(turn.id)}",
        "",
        "[[scenario]]",
        f'name = "turn-{turn.id}"',
        f'kind = "{kind}"',
        f"store = {_toml(store)}",
        *([f"ticket = {_toml(ticket.text)}", f"sender = {_toml(ticket.sender)}"] if ticket and ticket.text else []),
        *(["earlier = [", *(f"    {_toml(message)}," for message in earlier), "]"] if earlier else []),
        f"say = {_toml(turn.question.replace('{', '{{').replace('}', '}}'))}",
        "",
        f"# What happened on {turn.started_at:%Y-%m-%d}:",
        *(line for told in _what_happened(turn) for line in _comment(told)),
        "",
        "# What should have happened. Take the # off the lines that you need, and correct them.",
        "# The records that the answer should concern:",
        f"# about = {_toml(list(dict.fromkeys(records)))}",
        "# Words or figures that the reply or those records' cards must give, and those that the reply must not:",
        '# facts = [""]',
        '# never = [""]',
        "# That nothing is proposed:",
        "# changes = {}",
    ]
    if changes:
        lines.append("# Or exactly what is proposed. This is what it did propose:")
        lines += [
            f"# changes.{_toml(record)}.{_toml(name)} = {_toml(value)}"
            for record, fields in changes
            for name, value in fields.items()
        ]
    return "\n".join(lines) + "\n"


def _what_happened(turn: Turn) -> Iterator[str]:
    yield from (f"{step.doing}: {step.summary}" for step in turn.steps if not step.proposal_id)
    yield f"{turn.model} replied: {turn.text or '(nothing)'}"
    for proposal in turn.proposals:
        decision = f" {proposal.state_sentence()}" if proposal.state is not State.PENDING else ""
        yield f"Proposed: “{proposal.plan.summary}”{decision}"
    if turn.feedback not in (None, Rating.HELPFUL):
        yield f"{turn.asked_by} gave it a thumb down: {str(turn.feedback).replace('_', ' ')}."


def _orders_read(turn: Turn) -> list[str]:
    read = [step for step in turn.steps if any(reference.family == "order" for reference in step.references)]
    return [f"order {number.lower()}" for step in read for number in re.findall(r"#([\w-]+)", step.summary)]


def _comment(text: str) -> list[str]:
    """TOML allows no control character in a comment."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return wrap(printable, 116, initial_indent="#   - ", subsequent_indent="#     ")


def _toml(value: str | list[str]) -> str:
    """JSON's text is TOML's too, but for one character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
