"""The built-in operations, by the name that stored plans use. A released name never changes."""

from woo_assist.tools.operations.protocol import Operation

OPERATIONS: dict[str, Operation] = {}
