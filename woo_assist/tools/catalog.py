"""The built-in catalog, in the order that a model is sent it."""

from woo_assist.tools.definition import ReadDefinition, WriteDefinition

READS: tuple[type[ReadDefinition], ...] = ()
WRITES: tuple[type[WriteDefinition], ...] = ()
CATALOG = READS + WRITES
