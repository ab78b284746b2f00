"""Each family's card, and what builds it."""

from woo_assist.agent.values import Family, JsonObject
from woo_assist.tools import list_a, list_b
from woo_assist.tools.cards.base import Card, Resolver

RESOLVERS: dict[Family, Resolver] = list_a.RESOLVERS | list_b.RESOLVERS
CARDS: dict[Family, type[Card]] = list_a.CARDS | list_b.CARDS


def read_cards(ui_structured: JsonObject) -> list[Card]:
    return [CARDS[card["family"]].model_validate(card) for card in ui_structured.get("cards", ())]
