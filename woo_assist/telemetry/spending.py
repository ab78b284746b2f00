"""What models have cost this month, against the cap."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from decimal import Decimal
from enum import Enum, auto

from sqlmodel import Session, select, text

from woo_assist.agent.chat_service import Usage
from woo_assist.db.tables.telemetry import MonthlyUsageRow
from woo_assist.settings.tuning import Tuning, load_tuning

TOKEN_COLUMNS = tuple(field.name for field in fields(Usage))
# As text, which both databases take: SQLAlchemy compiles its own upsert again each time.
_ADD_USAGE = text(
    f"INSERT INTO monthly_usage (month, model, {', '.join(TOKEN_COLUMNS)}) "
    f"VALUES (:month, :model, :{', :'.join(TOKEN_COLUMNS)}) ON CONFLICT (month, model) DO UPDATE SET "
    + ", ".join(f"{name} = monthly_usage.{name} + excluded.{name}" for name in TOKEN_COLUMNS)
)
WARNING_SHARE = Decimal("0.8")


class CapLevel(Enum):
    BELOW = auto()
    NEAR = auto()
    REACHED = auto()


@dataclass(frozen=True)
class Spending:
    dollars: Decimal
    """At today's prices."""
    cap: Decimal | None
    unpriced: Sequence[str]
    """Models that were used and have no price, and so count for nothing."""

    @property
    def level(self) -> CapLevel:
        if self.cap is None or self.dollars < self.cap * WARNING_SHARE:
            return CapLevel.BELOW
        return CapLevel.NEAR if self.dollars < self.cap else CapLevel.REACHED

    @property
    def warning(self) -> str:
        """For any level but `BELOW`."""
        how_far = "have reached" if self.level is CapLevel.REACHED else "are near"
        return f"Model costs {how_far} the monthly cap: ${self.dollars:.2f} of ${self.cap:.2f}"


def spending_of(session: Session, tuning: Tuning, now: datetime) -> Spending:
    rows = session.exec(select(MonthlyUsageRow).where(MonthlyUsageRow.month == _month(now)))
    used = {row.model: Usage(*(getattr(row, name) for name in TOKEN_COLUMNS)) for row in rows}
    dollars = sum((price.of(used[model]) for model, price in tuning.prices.items() if model in used), Decimal(0))
    return Spending(dollars, tuning.monthly_cap, sorted(used.keys() - tuning.prices.keys()))


def add_usage(session: Session, model: str | None, usage: Usage, now: datetime) -> Spending | None:
    """Gives the month's spending if this usage took it near the cap, or to it."""
    if not (model and (usage.prompt_tokens or usage.completion_tokens)):
        return None
    session.connection().execute(_ADD_USAGE, {"month": _month(now), "model": model, **vars(usage)})

    tuning = load_tuning(session)
    if tuning.monthly_cap is None or model not in tuning.prices:
        return None
    after = spending_of(session, tuning, now)
    before = replace(after, dollars=after.dollars - tuning.prices[model].of(usage))
    return after if after.level is not before.level else None


def _month(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m}"
