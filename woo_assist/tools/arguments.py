"""Argument types that several tools share."""

import re
from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    GetPydanticSchema,
    PlainSerializer,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
    model_validator,
)

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.lookup.context import MAX_PER_PAGE, ToolContext
from woo_assist.tools.definition import Arguments
from woo_assist.woo.connection import Params
from woo_assist.woo.money import Currency, parse_amount, shortest
from woo_assist.woo.store_time import Days, Period, day_text, period_days

MAX_BULK_RECORDS = 100


def _keyword(typed: Any) -> Any:
    return "_".join(typed.lower().replace("-", " ").split()) if isinstance(typed, str) else typed


def read_amount(typed: Any, info: ValidationInfo) -> Decimal:
    """Arguments are validated with the store's currency as their context."""
    return parse_amount(str(typed), info.context)


Keyword = BeforeValidator(_keyword)
"""Lets "Last week" stand for `last_week`."""

Amount = Annotated[
    Decimal,
    BeforeValidator(read_amount),
    PlainSerializer(lambda amount: f"{amount.normalize():f}"),
    WithJsonSchema({"type": "string"}),
]
PageNumber = Annotated[int, AfterValidator(lambda page: max(page, 1))]
PerPage = Annotated[int, AfterValidator(lambda size: min(max(size, 1), MAX_PER_PAGE))]


def _or_last_days(typed: Any, named: ValidatorFunctionWrapHandler) -> Any:
    """Besides the periods that a model is offered, `last_14_days` and the like, kept as the number of days."""
    word = _keyword(typed)
    days = re.fullmatch(r"last_([1-9][0-9]{0,3})_days?", str(word))
    return int(days[1]) if days else named(word)


_AnyPeriod = Annotated[
    Period | int, GetPydanticSchema(lambda _, schema_of: schema_of(Period)), WrapValidator(_or_last_days)
]


class Dated(Arguments):
    """A period, or a first and a last day."""

    period: _AnyPeriod | None = None
    after: date | None = Field(None, description="First day, YYYY-MM-DD")
    before: date | None = Field(None, description="Last day, YYYY-MM-DD")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.period and (self.after or self.before):
            raise ValueError("give either period, or after and before")
        if self.after and self.before and self.after > self.before:
            raise ValueError(f"the first day ({self.after}) is later than the last ({self.before})")
        return self

    def days(self, context: ToolContext) -> Days | None:
        """The days meant, if there is a first one. A missing last day is today."""
        if self.period:
            return period_days(self.period, context.today(), context.store.first_weekday)
        if self.after and not self.before and self.after > context.today():
            raise ToolError(f"{self.after} is in the future: today is {context.today()}.", Failure.BAD_ARGUMENTS)
        return Days(self.after, self.before or context.today()) if self.after else None

    def day_filter(self, context: ToolContext, verb: str) -> tuple[Params, str]:
        """As a list's filter, and in words."""
        days = self.days(context)
        last = days.last if days else self.before
        if not last:
            return {}, ""
        if (days.first if days else last).year < 1970 or last.year > 2999:
            raise ToolError("The days must be between the years 1970 and 2999.", Failure.BAD_ARGUMENTS)
        if not days:
            return {"before": Days(last, last).as_filter()["before"]}, f"{verb} up to {day_text(last)}"
        return days.as_filter(), f"{verb} {days}"


def too_precise(amount: Decimal, currency: Currency) -> str:
    allowed = f"{currency.decimals} decimals" if currency.decimals else "no decimals"
    return f"{shortest(amount)} has too many decimals: this store's prices in {currency.code} have {allowed}."
