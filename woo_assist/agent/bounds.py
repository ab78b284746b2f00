"""How far one turn may go."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Bounds:
    model_calls: int = 8
    calls_per_tool: int = 4
    proposals: int = 5
    seconds: float = 600
