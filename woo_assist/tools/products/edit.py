"""The price and stock arguments that every product write shares."""

from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from woo_assist.tools.arguments import Amount
from woo_assist.tools.definition import Arguments
from woo_assist.tools.products.choices import StockStatus
from woo_assist.woo.money import parse_amount


def _percent(typed: Any) -> Decimal:
    percent = parse_amount(str(typed).strip().removesuffix("%"))
    if not 0 < percent < 100:
        raise ValueError("a discount must be above 0 and below 100 percent")
    return percent


def _sale_price(typed: Any) -> Decimal | Literal[""]:
    return parse_amount(str(typed)) if str(typed).strip() else ""


_Percent = Annotated[Decimal, BeforeValidator(_percent), WithJsonSchema({"type": "number"})]
_SalePrice = Annotated[Decimal | Literal[""], BeforeValidator(_sale_price), WithJsonSchema({"type": "string"})]
_Quantity = Annotated[int, Field(gt=-(10**9), lt=10**9)]


class PriceAndStock(Arguments):
    clearable: ClassVar[frozenset[str]] = frozenset({"sale_price"})

    regular_price: Amount | None = None
    sale_price: _SalePrice | None = Field(None, description='"" ends a sale')
    discount_percent: _Percent | None = Field(None, description="Sale, off the regular price")
    stock_quantity: _Quantity | None = Field(None, description="New total")
    stock_change: _Quantity | None = Field(None, description="Units to add, or -units")
    stock_status: StockStatus | None = None

    @classmethod
    def _is_absent(cls, name: str, value: object) -> bool:
        does_nothing = name in ("discount_percent", "stock_change") and value in (0, "0")
        return does_nothing or super()._is_absent(name, value)

    @model_validator(mode="after")
    def _one_way_each(self) -> Self:
        if self.discount_percent and self.sale_price not in (None, ""):
            raise ValueError("give either sale_price or discount_percent")
        if self.stock_change and self.stock_quantity is not None:
            raise ValueError("give either stock_quantity or stock_change")
        if not self.model_fields_set - {"id", "ids", "product_id"}:
            raise ValueError("nothing to change was given")
        return self

    @property
    def sets_price(self) -> bool:
        return self.regular_price is not None or self.sale_price is not None or self.discount_percent is not None

    @property
    def sets_quantity(self) -> bool:
        return self.stock_quantity is not None or self.stock_change is not None
