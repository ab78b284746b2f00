"""Amounts: read as people type them, shown as the store shows them."""

import re
from contextlib import suppress
from decimal import ROUND_HALF_UP, Decimal

from babel import Locale, UnknownLocaleError
from babel.numbers import get_currency_precision, get_currency_symbol

from woo_assist.values import Frozen

_SIGN = r"[A-Z]{0,2}[$£¥\u20a0-\u20c0]|[A-Z]{3}"
_AMOUNT = re.compile(rf"(?P<before>{_SIGN})?(?P<digits>[\d.,]*\d)(?P<after>{_SIGN})?", re.ASCII)
_STRAY_SPACE = re.compile(r"\d\s+(?!\d{3}(?!\d))\d")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?P<group>[.,])\d{3}(?:(?P=group)\d{3})*(?P<fraction>(?!(?P=group))[.,]\d+)?")


class Currency(Frozen):
    code: str = "USD"
    decimals: int = 2
    decimal_separator: str = "."
    thousand_separator: str = ","
    position: str = "left"

    def round(self, amount: Decimal) -> Decimal:
        return amount.quantize(Decimal(1).scaleb(-self.decimals), ROUND_HALF_UP)

    def plain(self, amount: Decimal) -> str:
        """For a store or a model: "1234.50"."""
        return f"{self.round(amount):f}"

    def text(self, amount: Decimal) -> str:
        """For staff: "$1,234.50"."""
        separators = str.maketrans({",": self.thousand_separator, ".": self.decimal_separator})
        digits = f"{abs(self.round(amount)):,f}".translate(separators)
        symbol = get_currency_symbol(self.code, locale="en_US")
        gap = " " if self.position.endswith("space") else ""
        shown = f"{symbol}{gap}{digits}" if self.position.startswith("left") else f"{digits}{gap}{symbol}"
        return f"-{shown}" if self.round(amount) < 0 else shown

    def fits(self, amount: Decimal) -> bool:
        """Whether the amount has no more decimals than the currency."""
        return self.round(amount) == amount

    def unrounded_text(self, amount: Decimal) -> str:
        """For a preview, where a stored 19.999 must not pass for $20.00."""
        decimals = max(self.decimals, len(shortest(amount).partition(".")[2]))
        return self.model_copy(update={"decimals": decimals}).text(amount)

    def typeable(self, amount: Decimal) -> str:
        """For an argument or a form: text that `parse_amount` reads back as this amount."""
        text = self.plain(amount) if self.fits(amount) else shortest(amount)
        return f"{text}0" if _GROUPED.fullmatch(text) else text

    @property
    def signs(self) -> set[str]:
        """How it is written at home and abroad: $, CA$ and CAD."""
        country, signs = self.code[:2], {get_currency_symbol(self.code, locale="en_US")}
        # A code such as XOF names no country.
        with suppress(UnknownLocaleError, ValueError):
            signs.add(get_currency_symbol(self.code, locale=Locale.parse(f"und_{country}")))
        if self.code.endswith("D") and any(sign.endswith("$") for sign in signs):
            signs.add("$")  # Babel writes HK$ even in Hong Kong.
        return {self.code, *signs, *(country + sign for sign in signs if len(sign) == 1)}

    def for_code(self, code: str) -> "Currency":
        """The currency of an order, which need not be the store's present one."""
        if not code or code == self.code:
            return self
        return self.model_copy(update={"code": code, "decimals": get_currency_precision(code)})


def shortest(amount: Decimal) -> str:
    """One spelling for each amount, since a store may hold "18" or "18.00"."""
    return f"{amount.normalize():f}"


def parse_amount(typed: str, currency: Currency | None = None) -> Decimal:
    """Raises `ValueError`, with the reason, if it is negative, ambiguous, unreadable or in another currency."""
    # A space may group thousands, but "19 99" is not 1999.
    match = None if _STRAY_SPACE.search(typed) else _AMOUNT.fullmatch("".join(typed.upper().split()))
    digits = match["digits"] if match else ""
    if match and currency and any(sign and sign not in currency.signs for sign in match.group("before", "after")):
        raise ValueError(
            f"{typed} is not in {currency.code}, and nothing is converted; give the amount in {currency.code}"
        )
    if grouped := _GROUPED.fullmatch(digits):
        whole = digits.replace(grouped["group"], "")
        if not grouped["fraction"] and digits.count(grouped["group"]) == 1:
            if currency and grouped["group"] == currency.decimal_separator == ".":
                return Decimal(digits)
            small = digits.replace(",", ".")
            raise ValueError(f"{typed} is ambiguous: it could mean {whole} or {small}; write {whole} or {small}0")
        return Decimal(whole.replace(",", "."))
    if re.fullmatch(r"\d{0,12}[.,]?\d{1,6}", digits):
        return Decimal(digits.replace(",", "."))
    raise ValueError(f"{typed} is not an amount; write it like 19.99, and not below zero")
