import pytest

from woo_assist.errors import InvalidInput
from woo_assist.numbers import whole_number


@pytest.mark.parametrize(("typed", "number"), [("", None), (" 4 ", 4), ("+4", 4), ("4,00", 4), ("４", 4), ("0", 0)])
def test_a_whole_number_is_read_as_it_was_meant(typed, number):
    assert whole_number(typed, "Units") == number


@pytest.mark.parametrize(
    ("typed", "why"),
    [("-3", "below zero"), ("2.5", "not a whole"), ("1e2", "not a whole"), ("1,000", "thousands"), ("11", "more than")],
)
def test_anything_else_is_refused_by_name(typed, why):
    with pytest.raises(InvalidInput, match=f"Units: .*{why}"):
        whole_number(typed, "Units", most=10)
