"""`show_cards`, the one way to a card."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, get_args

from pydantic import Field, field_validator
from pydantic.json_schema import SkipJsonSchema

from woo_assist.agent.tools import Failure, ToolError, ToolResult
from woo_assist.cards.base import Card
from woo_assist.cards.index import RESOLVERS
from woo_assist.lookup.context import ToolContext
from woo_assist.phrases import counted
from woo_assist.tools.arguments import Keyword
from woo_assist.tools.definition import Arguments, ReadDefinition
from woo_assist.values import Family, JsonObject
from woo_assist.woo.errors import StoreError

MAX_CARDS = 10


class CardReference(Arguments):
    # Any text is let in, so that one wrong family costs its own card and not the call.
    family: Annotated[str, Keyword] = Field(json_schema_extra={"enum": list(get_args(Family))})
    id: str = Field(
        description="Order number, record's id, parent/id for a variation, customer's email, coupon code, or card_id"
    )
    form: SkipJsonSchema[str] = ""
    """For a command: the form to open."""


class ShowCards(ReadDefinition):
    """Show records to staff as cards, with their details and wp-admin links. The only way to show a record or a link.
    At most 10. Call it beside a look-up whose id you know, or together with your final answer, which ends the turn."""

    tool = "show_cards"
    title = "Cards"
    shows_cards = True

    references: list[CardReference]

    @field_validator("references")
    @classmethod
    def _not_too_many(cls, references: list[CardReference]) -> list[CardReference]:
        if len(references) > MAX_CARDS:
            raise ValueError(f"at most {MAX_CARDS} cards can be shown in one call")
        return references

    def doing(self) -> str:
        return "Showing the details"

    async def run(self, context: ToolContext) -> ToolResult:
        wanted = list(dict.fromkeys(self.references))
        families = dict.fromkeys(reference.family for reference in wanted)
        groups = [[reference for reference in wanted if reference.family == family] for family in families]
        is_list = len(context.shown) >= MAX_CARDS or (context.known is None and "customer" in families)
        within = replace(context, among_others=context.in_turn and is_list)
        resolved = await asyncio.gather(*(_resolve(group, within) for group in groups))
        answers = {
            reference: answer
            for group, found in zip(groups, resolved, strict=True)
            for reference, answer in zip(group, found, strict=True)
        }

        cards: list[Card] = []
        errors: list[ToolResult] = []
        reports: list[JsonObject] = []
        for reference in wanted:
            answer = answers[reference]
            if isinstance(answer, ToolError):
                errors.append(answer.result)
                status = "missing" if answer.result.failure is Failure.NOT_FOUND else "rejected"
                reports.append({**reference.model_dump(exclude={"form"}), "status": status, "reason": str(answer)})
                continue
            reports.append({**reference.model_dump(exclude={"form"}), "status": "rendered"})
            if answer.reference not in context.shown:
                context.shown.add(answer.reference)
                cards.append(answer.model_copy(update={"opens_on": reference.form}))

        shown = tuple(card.reference for card in cards)
        sentences = [f"Showed {counted(len(cards), 'card')}."] if cards or not errors else []
        return ToolResult(
            {"cards": reports},
            " ".join(dict.fromkeys(sentences + [error.summary for error in errors])),
            {"cards": [card.model_dump(mode="json") for card in cards]},
            failure=errors[0].failure if len(errors) == len(wanted) else None,
            partial=bool(errors),
            related=shown,
            shown=shown,
        )


async def _resolve(group: Sequence[CardReference], context: ToolContext) -> Sequence[Card | ToolError]:
    family = next((family for family in RESOLVERS if family == group[0].family), None)
    if family is None:
        return [ToolError(f"There are no {group[0].family} cards.", Failure.BAD_ARGUMENTS)] * len(group)
    try:
        return await RESOLVERS[family]([reference.id for reference in group], context)
    except StoreError as error:
        return [ToolError(str(error), Failure.STORE)] * len(group)
