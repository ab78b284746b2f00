from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from woo_assist.woo.money import Currency, parse_amount

EURO = Currency(code="EUR", decimal_separator=",", thousand_separator=".", position="right_space")


@pytest.mark.parametrize("typed", ["1234.5", "1234,50", "$1,234.50", "1.234,50 €", "1 234,50", " usd 1234.50 "])
def test_an_amount_is_read_as_people_type_it(typed):
    assert parse_amount(typed) == Decimal("1234.5")


@pytest.mark.parametrize("typed", ["1,999", "19.999", "-5", "", "abc", "1e3", "1.2.3", "NaN", "19 99", "1 2345"])
def test_an_unclear_amount_is_refused(typed):
    with pytest.raises(ValueError, match=r"ambiguous|not an amount"):
        parse_amount(typed)


def test_an_amount_is_shown_as_the_store_shows_it():
    assert EURO.text(Decimal("-1234.505")) == "-1.234,51 €"
    assert Currency(code="JPY", decimals=0).text(Decimal("1979.9999")) == "¥1,980"
    assert Currency().text(Decimal("-0.001")) == "$0.00"
    assert Currency().unrounded_text(Decimal("19.999")) == "$19.999"


@given(st.decimals(0, 10**6, places=3), st.integers(0, 3))
def test_typeable_text_reads_back(amount, decimals):
    assert parse_amount(Currency(decimals=decimals).typeable(amount)) == amount


@pytest.mark.parametrize(
    ("code", "own", "foreign"),
    [
        ("USD", ["$20", "US$20", "$20 usd", "20"], ["€20", "20 EUR", "$20 CAD", "CA$20", "R$ 20", "£20", "20 off"]),
        ("EUR", ["€20", "20 €", "EUR 20"], ["$20", "€20 USD"]),
        ("CAD", ["$20", "CA$20", "20 CAD"], ["US$20", "A$20"]),
        ("SGD", ["$20"], ["€20"]),
        ("HKD", ["$20", "HK$20"], ["US$20"]),
        ("BRL", ["R$ 20"], ["$20"]),
        ("JPY", ["¥20"], ["CN¥20"]),
        ("CNY", ["¥20", "CN¥20"], ["JP¥20"]),
        ("XBT", ["20 XBT", "20"], ["$20"]),
    ],
)
def test_only_the_currencys_own_signs_are_taken(code, own, foreign):
    currency = Currency(code=code)
    assert [parse_amount(typed, currency) for typed in own] == [20] * len(own)
    for typed in foreign:
        with pytest.raises(ValueError, match=f"is not in {code}"):
            parse_amount(typed, currency)
