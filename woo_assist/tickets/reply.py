"""Builds a ticket's one reply, from what the playbooks worked out and from what has become of its proposals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from woo_assist.approvals.proposal import Proposal
from woo_assist.tickets.playbooks.resolution import NEED_A_CHECKED_SENDER, Blanks, Handling, Paragraph, Resolution, say
from woo_assist.tickets.telling import ToldChange, told_changes
from woo_assist.tickets.wording import (
    ReplyWording,
    SavedReply,
    Situation,
    shipped_paragraphs,
    slot,
    with_slots_filled,
)

_SENTENCE_ENDS = (".", "?", "!")
_HELD = say("written", answer=slot("the change, once the sender is checked"))


@dataclass(frozen=True)
class BuiltReply:
    text: str
    language: str
    unapplied: tuple[Proposal, ...]
    """The changes that it speaks of, and that have not applied."""
    late: Mapping[str, str]
    """The values that now exist for slots, by label."""
    holds_order: bool
    """Whether it says something of an order or an account, so that only a checked sender may be given it."""
    saved_reply: str = ""
    """The name of the team's letter that it is, if it is one."""

    def filled(self, text: str) -> str:
        """A text that staff edited or a model translated, with the slots filled that now can be."""
        return with_slots_filled(text, self.late)


def build_reply(resolution: Resolution, proposals: Sequence[Proposal], wording: ReplyWording) -> BuiltReply:
    """`proposals` are all the ticket's, oldest first, whoever made them. It is as if the open ones had applied."""
    changes = told_changes(proposals, resolution)
    paragraphs = _paragraphs(resolution, changes)
    letter = _fitting_letter(paragraphs, resolution, wording)
    return (
        _from_letter(letter, resolution, changes, wording)
        if letter
        else _joined(paragraphs, resolution, changes, wording)
    )


def other_replies(resolution: Resolution, proposals: Sequence[Proposal], wording: ReplyWording) -> list[BuiltReply]:
    """The one that `build_reply` gives comes first. The rest are the paragraphs, and each of the team's letters."""
    changes = told_changes(proposals, resolution)
    paragraphs = _paragraphs(resolution, changes)
    fitting = _fitting_letter(paragraphs, resolution, wording)
    letters = sorted(wording.letters, key=lambda letter: letter is not fitting)
    replies = [_from_letter(letter, resolution, changes, wording) for letter in letters]
    replies.insert(1 if fitting else 0, _joined(paragraphs, resolution, changes, wording))
    return replies


def _paragraphs(resolution: Resolution, changes: Sequence[ToldChange]) -> list[Paragraph]:
    made = {change.subject for change in changes}
    handlings = [each for each in resolution.handlings if made.isdisjoint(each.unless)]
    # A change that answers several requests is told after the last of them.
    told_after = {call.subject: handling for handling in handlings for call in handling.calls}
    # A ticket that is planned again finds in the store what its applied proposals tell too.
    known = [paragraph for handling in handlings for paragraph in handling.opening]
    by_hand = [x for x in changes if x.subject not in told_after and not any(map(x.paragraphs[0].repeats, known))]

    said: list[Paragraph] = []
    for handling in handlings:
        own = [paragraph for x in changes if told_after.get(x.subject) is handling for paragraph in x.paragraphs]
        lacking = [each.call for each in handling.calls if each.subject not in made]
        said += (
            [*handling.opening, *own] if lacking else [*handling.opening, *handling.lead_in, *own, *handling.closing]
        )
        if lacking or handling.needs_decision:
            instead = [paragraph for change in by_hand if _answers(change, handling) for paragraph in change.paragraphs]
            is_held = resolution.held and any(each.subject.matter in NEED_A_CHECKED_SENDER for each in handling.calls)
            said += (
                [_HELD]
                if lacking and is_held
                else instead or [say("written" if handling.kind == "other" else "undecided")]
            )
    said += [paragraph for change in by_hand for paragraph in change.paragraphs]
    return [each for at, each in enumerate(said) if not any(map(each.repeats, said[:at]))]


def _answers(change: ToldChange, handling: Handling) -> bool:
    """Whether a change that staff proposed by hand could be their decision on this request."""
    only_for = {"address": "address", "billing": "receipt", "email": "receipt", "subscription": "subscription"}
    if handling.kind in ("refund_status", "discount"):
        return change.subject.matter in ("refund", "return", "coupon", "replacement")
    return handling.kind in (only_for.get(change.subject.matter, handling.kind), "other")


def _fitting_letter(
    paragraphs: Sequence[Paragraph], resolution: Resolution, wording: ReplyWording
) -> SavedReply | None:
    """The team's letter for the one situation that the reply is about, if it is about nothing else."""
    shipped = [shipped_paragraphs()[each.wording] for each in paragraphs]
    situations: list[Situation | None] = [each.situation for each in shipped if not each.minor]
    if situations == ["cancelled", "refund_on_its_way"]:
        situations = ["cancelled_with_refund"]
    if len(situations) != 1 or situations[0] is None:
        return None
    fitting = [letter for letter in wording.letters if letter.situation == situations[0]]
    language = resolution.language[:2].lower()
    return min(fitting, key=lambda each: (each.level != "store", each.language[:2] != language), default=None)


def _from_letter(
    letter: SavedReply, resolution: Resolution, changes: Sequence[ToldChange], wording: ReplyWording
) -> BuiltReply:
    text = letter.filled(wording.blanks(letter.language), *_order_blanks(resolution, changes))
    return _reply(text, letter.language, resolution, changes, letter.name)


def _joined(
    paragraphs: Sequence[Paragraph], resolution: Resolution, changes: Sequence[ToldChange], wording: ReplyWording
) -> BuiltReply:
    def filled(paragraph: Paragraph) -> str:
        words = wording.paragraph(paragraph.wording)
        return words.filled(wording.blanks(words.language), *_order_blanks(resolution, changes), paragraph.blanks)

    greeting = say("greeting" if resolution.blanks.texts.get("first_name") else "greeting_without_name")
    blocks: list[str] = []
    for paragraph in paragraphs or [say("written")]:
        can_run_on = blocks and blocks[-1].endswith(_SENTENCE_ENDS) and "\n" not in blocks[-1]
        if can_run_on and shipped_paragraphs()[paragraph.wording].runs_on:
            blocks[-1] += f" {filled(paragraph)}"
        elif text := filled(paragraph):
            blocks.append(text)
    language = wording.paragraph((*paragraphs, greeting)[0].wording).language
    return _reply(
        "\n\n".join([filled(greeting), *blocks, wording.blanks(language).texts["sign_off"]]),
        language,
        resolution,
        changes,
    )


def _order_blanks(resolution: Resolution, changes: Sequence[ToldChange]) -> list[Blanks]:
    """The order as it was read, and then what each change makes of it."""
    return [resolution.blanks, *(change.blanks for change in changes)]


def _reply(
    text: str, language: str, resolution: Resolution, changes: Sequence[ToldChange], saved_reply: str = ""
) -> BuiltReply:
    late = {label: value for change in changes for label, value in change.late.items()}
    unapplied = {change.proposal.id: change.proposal for change in changes if not change.has_applied}
    holds_order = resolution.holds_order or bool(changes)
    return BuiltReply(
        with_slots_filled(text, late), language, tuple(unapplied.values()), late, holds_order, saved_reply
    )
