"""What every record of a store shares. PHP and plugins bend the documented types, so these take what is really sent."""

import html
import re
from decimal import Decimal
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, ConfigDict, model_validator

from woo_assist.values import Frozen

T = TypeVar("T")

_TAG = re.compile(r"</?[a-zA-Z][^>]*>")
_ENTITY = re.compile(r"&#?\w+;")


def unescaped(text: str) -> str:
    """Only whole entities: `html.unescape` alone would read "Smith&regan" as "Smith®an"."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def plain(markup: str) -> str:
    """Store text that WordPress holds as HTML, as a person reads it."""
    return unescaped(_TAG.sub("", markup))


def php_list(value: Any) -> Any:
    """PHP sends a list from which an entry was removed as an object, and an unset one as "", false or null."""
    return list(value.values()) if isinstance(value, dict) else value or []


_AnyText = Annotated[str, BeforeValidator(lambda text: "" if text is False else text)]
Text = Annotated[_AnyText, AfterValidator(unescaped)]
"""One field is raw or escaped by who saved it: the block checkout and the API escape, and wp-admin does not."""
Markup = Annotated[_AnyText, AfterValidator(plain)]
Money = Annotated[Decimal, BeforeValidator(lambda amount: amount or 0)]
Listed = Annotated[tuple[T, ...], BeforeValidator(php_list)]


class Record(Frozen):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        return {name: value for name, value in data.items() if value is not None} if isinstance(data, dict) else data
