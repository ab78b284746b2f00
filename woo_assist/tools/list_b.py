"""Part of the catalog."""

from woo_assist.agent.values import Family
from woo_assist.tools.cards.base import Card, Resolver
from woo_assist.tools.definition import ReadDefinition, WriteDefinition
from woo_assist.tools.operations.protocol import Operation

READS: tuple[type[ReadDefinition], ...] = ()
WRITES: tuple[type[WriteDefinition], ...] = ()
OPERATIONS: dict[str, Operation] = {}
RESOLVERS: dict[Family, Resolver] = {}
CARDS: dict[Family, type[Card]] = {}
