"""The built-in operations, by the name that stored plans use. A released name never changes."""

from woo_assist.tools import list_a, list_b
from woo_assist.tools.operations.protocol import Operation

OPERATIONS: dict[str, Operation] = list_a.OPERATIONS | list_b.OPERATIONS
