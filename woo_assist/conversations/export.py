"""A conversation as plain text, in which nothing is markup."""

from collections.abc import Iterator, Sequence
from textwrap import indent
from typing import assert_never

from woo_assist.approvals.proposal import Proposal, effect_lines
from woo_assist.conversations.transcript import Cards, Conversation, Draft, Step, Text, Turn
from woo_assist.stores.store import Store
from woo_assist.tickets.ticket import Ticket
from woo_assist.woo.store_time import moment_text


def as_text(conversation: Conversation, store: Store, ticket: Ticket | None, turns: Sequence[Turn]) -> str:
    blocks = [f"{conversation.title}\n{store.name}, in the store's time"]
    for message in ticket.messages if ticket else ():
        name = f"Ticket {ticket and ticket.reference}".strip()
        blocks.append(f"{name} from {message.sender or 'an unknown sender'}\n{indent(message.text, '  ')}".strip())
    for turn in turns:
        asked = moment_text(turn.started_at.astimezone(store.zone))
        blocks.append(f"{turn.asked_by}, {asked}\n{indent(turn.question, '  ')}")
        answerer = f"Assistant ({turn.model})" if turn.model else "Command"
        answer = "\n".join(filter(None, [*answer_lines(turn, whole_cards=True), turn.store_state]))
        blocks.append(f"{answerer}\n{indent(answer, '  ')}")
    return "\n\n".join(blocks) + "\n"


def answer_lines(turn: Turn, *, whole_cards: bool = False) -> Iterator[str]:
    for part in turn.parts:
        match part:
            case Text():
                yield turn.shown_text(part).strip()
            case Step():
                # A command's text is made of its steps' summaries.
                if turn.model:
                    yield f"· {part.doing}" + ("" if part.proposal_id else f": {part.summary}")
                if part.link:
                    yield f"{part.link.label}: {part.link.url}"
            case Cards() if whole_cards:
                yield from (indent(card.text, "| ") for card in part.read())
            case Cards():
                yield from (f"[{card.title}] {card.link.url}" for card in part.read())
            case Draft():
                yield f"Draft reply:\n{part.text}"
            case _:
                assert_never(part)
    yield from turn.source_texts
    for proposal in turn.proposals:
        yield proposal.fact()
        if whole_cards:
            yield from (f"| {line}" for line in _preview(proposal))
    if turn.notice:
        yield turn.notice


def _preview(proposal: Proposal) -> Iterator[str]:
    for record in proposal.plan.records:
        yield record.title
        yield from (f"  {change.label}: {change.before.text} → {change.after.text}" for change in record.changes)
    yield from effect_lines(proposal)
    yield from proposal.remarks
    yield from (f"Not in the preview: {line}" for line in proposal.observed)
