"""Shipping rates for a place, from the store's zones."""

import pytest

from tests.support.orders import refusal


@pytest.fixture
def zone(goods, toolbox):
    """Each comes after the last one made. The countries here are ones that no store under test has zones for."""
    made = []

    def make(places, *methods):
        made.append(goods.make("shipping/zones", name=f"Zone {len(made) + 1}", order=100 + len(made)))
        route = f"wc/v3/shipping/zones/{made[-1]['id']}"
        kinds = [{"type": kind, "code": code} for kind, code in (place.split(" ", 1) for place in places)]
        toolbox.api.put(f"{route}/locations", json=kinds).raise_for_status()
        for method in methods:
            toolbox.api.post(f"{route}/methods", json=method).raise_for_status()

    return make


def flat(cost, **fields):
    return {"method_id": "flat_rate", "settings": {"cost": cost}, **fields}


def test_the_first_zone_that_covers_the_place_gives_the_rates(zone, toolbox):
    def rates(**place):
        return toolbox.run("shipping_rates", **place).structured["rates"]

    free = {"method_id": "free_shipping", "settings": {"requires": "either", "min_amount": "90"}}
    zone(["country AU", "postcode 2000...2099", "postcode 30*"], flat("4"), {"method_id": "local_pickup"})
    zone(["state AU:TAS"], flat("10 + 2 * [qty]"))
    zone(["continent OC"], flat("12.50"), flat("99", enabled=False), free)
    usual = "(zone “Zone 3”): Flat rate, $12.50; Free shipping, free on orders from $90.00 or with a coupon."
    assert rates(country="new zealand", postcode="6011") == [f"To 6011, NZ {usual}"]
    assert rates(country="Australia", state="victoria", postcode="3051") == [
        "To 3051, VIC, AU (zone “Zone 1”): Flat rate, $4.00; Local pickup, free."
    ]
    assert rates(country="au", state="TAS", postcode="7000") == [
        "To 7000, TAS, AU (zone “Zone 2”): Flat rate, at a cost that depends on the cart."
    ]
    somewhere, *exceptions, question = rates(country="AU")
    assert (somewhere, len(exceptions), "postcode" in question) == (f"To AU {usual}", 2, True)


def test_a_country_that_the_store_rules_out_has_no_rates(zone, goods, toolbox):
    zone(["country NZ"], flat("5"))
    goods.set("general", ship_to_countries="specific", specific_ship_to_countries=["AU"])
    assert "do not allow shipping to NZ" in toolbox.run("shipping_rates", country="NZ").summary
    assert "is not a country" in refusal(toolbox.run, "shipping_rates", country="Narnia").summary
    assert "is not a state" in refusal(toolbox.run, "shipping_rates", country="AU", state="Ohio").summary
