"""Finding people by what staff type."""

import pytest

from tests.support.orders import make_order, refusal


@pytest.mark.parametrize(
    ("saved", "typed"),
    [
        ({"phone": "06 12 34 56 78"}, "+33 6 12345678"),
        ({"phone": "+61 412 345 679"}, "0412345679"),
        ({"phone": "020 7946 0958"}, "+44 (0)20 7946 0958"),
        ({"phone": "707-555-0199 x12"}, "\u202a(707) 555-0199\u202c"),
        ({"first_name": "Deniz", "last_name": "Yılmaz"}, "yilmaz"),
        ({"first_name": "Renée", "last_name": "D'Arcy-Holt"}, "d’arcy-holt, renee"),
    ],
)
def test_a_guest_is_found(toolbox, saved, typed):
    order = make_order(toolbox, billing=saved)
    people = toolbox.run("customers_list", search=typed).structured["customers"]
    assert [person["email"] for person in people] == [order["billing"]["email"]]


def test_a_street_is_not_a_surname(toolbox):
    make_order(toolbox, billing={"first_name": "Ida", "last_name": "Moss", "address_1": "4 Quarry Rd"})
    result = toolbox.run("customers_list", search="Ida Quarry")
    assert result.empty and "Ida Quarry" in result.summary


def test_half_an_email_is_refused(toolbox):
    assert "not a whole email address" in refusal(toolbox.run, "customers_list", email="ann@").summary
