"""The arguments that the product tools share, read as people type them."""

import re
from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, WithJsonSchema, model_validator

from woo_assist.tools.arguments import Amount, read_amount
from woo_assist.tools.definition import WriteDefinition
from woo_assist.woo.money import parse_amount

STATUSES = ("publish", "draft", "pending", "private")
VARIATION_STATUSES = ("publish", "private")

_TARGET = {"id", "ids", "product_id"}

_SYNONYMS = {
    "published": "publish",
    "enabled": "publish",
    "disabled": "private",
    "pendingreview": "pending",
    "soldout": "outofstock",
    "backorder": "onbackorder",
    **dict.fromkeys(("trashed", "delete", "deleted"), "trash"),
}


def _word(typed: Any) -> Any:
    if not isinstance(typed, str):
        return typed
    word = "".join(filter(str.isalnum, typed.lower()))
    return _SYNONYMS.get(word, word)


StockStatus = Annotated[Literal["instock", "outofstock", "onbackorder"], BeforeValidator(_word)]
# Any word is let in, so that `trash` reaches the tool and is refused there with a link to wp-admin.
Status = Annotated[str, BeforeValidator(_word), WithJsonSchema({"type": "string", "enum": list(STATUSES)})]
VariationStatus = Annotated[
    str, BeforeValidator(_word), WithJsonSchema({"type": "string", "enum": list(VARIATION_STATUSES)})
]


def _bare_id(typed: Any) -> Any:
    text = str(typed).strip().removeprefix("#")
    if not text.isdecimal():
        raise ValueError(f"{typed} is not an id; look a name or a SKU up first to get its id")
    return text


ProductId = Annotated[int, Field(gt=0, lt=2**63), BeforeValidator(_bare_id)]


def _percent(typed: Any) -> Decimal:
    figure = str(typed).strip().removesuffix("%")
    if re.search(r"[^\d.,\s-]", figure):
        raise ValueError(f"{typed} is not a percentage; for money off, give the sale price")
    percent = parse_amount(figure)
    if not 0 < percent < 100:
        raise ValueError("a discount must be above 0 and below 100 percent")
    return percent


def _sale_price(typed: Any, info: ValidationInfo) -> Decimal | Literal[""]:
    return read_amount(typed, info) if str(typed).strip() else ""


_Percent = Annotated[Decimal, BeforeValidator(_percent), WithJsonSchema({"type": "number"})]
_SalePrice = Annotated[Decimal | Literal[""], BeforeValidator(_sale_price), WithJsonSchema({"type": "string"})]
_Quantity = Annotated[int, Field(gt=-(10**9), lt=10**9)]


class PriceAndStock(WriteDefinition):
    clearable: ClassVar[frozenset[str]] = frozenset({"sale_price"})
    takes_zero: ClassVar[frozenset[str]] = frozenset({"regular_price", "sale_price", "stock_quantity"})

    regular_price: Amount | None = None
    sale_price: _SalePrice | None = Field(None, description='"" ends a sale')
    discount_percent: _Percent | None = Field(None, description="Sale, off the regular price")
    stock_quantity: _Quantity | None = Field(None, description="New total")
    stock_change: _Quantity | None = Field(None, description="Units to add, or -units")
    stock_status: StockStatus | None = None

    @classmethod
    def _is_absent(cls, name: str, value: object) -> bool:
        does_nothing = name in ("discount_percent", "stock_change") and value == "0"
        return does_nothing or super()._is_absent(name, value)

    @model_validator(mode="after")
    def _one_way_each(self) -> Self:
        if self.discount_percent and self.sale_price not in (None, ""):
            raise ValueError("give either sale_price or discount_percent")
        if self.stock_change and self.stock_quantity is not None:
            raise ValueError("give either stock_quantity or stock_change")
        if not self.model_fields_set - _TARGET:
            raise ValueError("nothing to change was given")
        return self

    @property
    def sets_price(self) -> bool:
        return self.regular_price is not None or self.sale_price is not None or self.discount_percent is not None

    @property
    def sets_quantity(self) -> bool:
        return self.stock_quantity is not None or self.stock_change is not None
