"""A store's rules, as people type them."""

import pytest

from woo_assist.errors import InvalidInput
from woo_assist.stores.rules import StoreRules


def test_typed_values_are_read_and_an_empty_one_unsets():
    typed = {
        " Return-Days ": "14 Days",
        "photo wanted": " YES",
        "return_address": " 1 Road \r\n Town ",
        "transit_days": "",
    }
    assert StoreRules(transit_days=3, dispatch_days=0).changed(typed) == StoreRules(
        return_days=14, photo_wanted=True, return_address="1 Road\nTown", dispatch_days=0
    )


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"return_day": "3"}, "Did you mean return_days"),
        ({"colour": "3"}, "The rules are dispatch_days"),
        ({"return_days": "2.5"}, "whole number"),
        ({"transit_days": "3-5"}, "whole number"),
        ({"dispatch_days": "-1"}, "from 0"),
        ({"photo_wanted": "maybe"}, "yes or no"),
        ({"bank_details": "x" * 1001}, "at most 1,000"),
    ],
)
def test_a_bad_value_is_refused_with_what_is_needed(typed, cause):
    with pytest.raises(InvalidInput, match=cause):
        StoreRules().changed(typed)


def test_the_demo_store_has_every_rule_and_one_changes_alone(console):
    stores = console.as_user().stores
    before = stores.get("demo").options.rules
    assert None not in before.model_dump().values() and before.return_days == 30
    after = stores.set_rules("demo", {"return_days": "14"}).options.rules
    assert after == before.model_copy(update={"return_days": 14})
