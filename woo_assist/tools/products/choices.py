"""The product arguments that take one of a few words, read as people type them."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, WithJsonSchema

STATUSES = ("publish", "draft", "pending", "private")
VARIATION_STATUSES = ("publish", "private")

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
