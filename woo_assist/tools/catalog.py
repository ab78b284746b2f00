"""The built-in catalog, in the order that a model is sent it."""

from woo_assist.tools import list_a, list_b
from woo_assist.tools.cards.show import ShowCards
from woo_assist.tools.definition import ReadDefinition, WriteDefinition

READS: tuple[type[ReadDefinition], ...] = (*list_a.READS, *list_b.READS, ShowCards)
WRITES: tuple[type[WriteDefinition], ...] = list_a.WRITES + list_b.WRITES
CATALOG = READS + WRITES
