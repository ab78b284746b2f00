"""Finding people as staff type them, in a crowd, and at little cost to the store."""

from decimal import Decimal

import pytest

from tests.support.crowd import add_orders, buyer
from tests.support.orders import call, card, make_order, make_product, refusal
from woo_assist.lookup.matching import Phone
from woo_assist.search.orders import search_orders


def search(box, text, **paging):
    return box.wait(search_orders(text, box.context(), **paging))


def searches(host):
    return [each.query["search"] for each in host.requests if each.path.endswith("/orders") and "search" in each.query]


FOUND = {
    ("Una", "Voss"): [
        "Mrs Una Voss",
        "Una M. Voss",
        '"Una Voss"',
        "Voss, Una",
        "voss una",
        "Dr. Voss",
        "Name: Una Voss",
    ],
    ("Tim &amp; Jo", "Harker"): ["Tim and Jo Harker", "Tim & Jo Harker"],
    ("Ida Marie", "Quill-Roy"): ["Ida Quill Roy", "Ida Quill"],
    ("Łucja", "Wałęsa"): ["łucja wałęsa"],
    ("Пётр", "Кузнецов"): ["Кузнецов Петр"],
    ("Νίκος", "Παππάς"): ["Νικος Παππάς"],
    ("محمد", "الأحمد"): ["محمد الأحمد"],
    ("प्रिया", "शर्मा"): ["शर्मा प्रिया"],
    ("太郎", "山田"): ["山田太郎", "山田　太郎", "山田様"],
    ("伟", "王"): ["王伟"],
    ("민준", "김"): ["김민준"],
}


def test_a_name_is_found_as_people_write_it(toolbox, shop):
    emails = {name: f"buyer{number}@example.net" for number, name in enumerate([*FOUND, ("薇", "王")])}
    add_orders(shop, [buyer(*name, email=email) for name, email in emails.items()])
    for name, typings in FOUND.items():
        for typed in typings:
            assert [(row.email, row.why) for row in search(toolbox, typed).rows] == [(emails[name], "Buyer's name")], (
                typed
            )
            people = toolbox.run("customers_list", search=typed).structured["customers"]
            assert [person["email"] for person in people] == [emails[name]], typed


@pytest.mark.parametrize(
    ("names", "other"),
    [
        ([("Jörg", "Köhler"), ("Joerg", "Koehler"), ("Jörg", "Koehler")], ("Jorg", "Kohl")),
        ([("Michael", "Bäcker"), ("Michael", "Baecker")], ("Michal", "Backer")),
        ([("Will", "McDonald"), ("Will", "Mc Donald")], ("Will", "Mackay")),
    ],
)
def test_either_spelling_of_a_name_finds_both_people(toolbox, shop, names, other):
    add_orders(shop, [buyer(*name, email=f"buyer{at}@example.net") for at, name in enumerate([*names, other])])
    wanted = {f"buyer{at}@example.net" for at in range(len(names))}
    for typed in map(" ".join, names):
        assert {row.email for row in search(toolbox, typed).rows} == wanted, typed
        assert {each["email"] for each in toolbox.run("customers_list", search=typed).structured["customers"]} == wanted


@pytest.mark.parametrize("typed", ["Jorg Kohlre", "Jörgh Köhler"])
def test_a_near_match_is_labelled(toolbox, shop, typed):
    add_orders(shop, [buyer("Jörg", "Köhler", email="jk@example.net")])
    found = search(toolbox, typed)
    assert [row.why for row in found.rows] == ["Near match. Buyer's name"] and "none matches exactly" in found.searched
    assert "1 customer whose name nearly matches" in toolbox.run("customers_list", search=typed).summary


@pytest.mark.parametrize("typed", ["Joerg Kohler", "Jorg Koehler", "Köhler Jörg"])
def test_a_common_surname_is_not_read_through(toolbox, shop, host, typed):
    add_orders(shop, [buyer("Jörg", "Köhler")] + [buyer("Al", "Köhler")] * 150)
    host.clear()
    assert [row.buyer for row in search(toolbox, typed).rows] == ["Jörg Köhler"] and len(searches(host)) <= 5


@pytest.mark.parametrize("fleeces", [3, 60, 600])
def test_people_come_before_goods_and_each_hit_says_why(toolbox, shop, fleeces):
    add_orders(shop, [buyer("Al", "Moss", address_1="1 Woolsey Rd")] * fleeces + [buyer("Kim", "Olse")])
    make_order(toolbox, product=make_product(toolbox, name="Olsen Cap"))
    found = search(toolbox, "Olse")
    assert [row.why for row in found.rows[:2]] == ["Buyer's name", "Item: Olsen Cap"]
    assert found.rows[2].why.startswith("Only part of a word. Address: 1 Woolsey Rd") and found.total == fleeces + 2
    assert [each["name"] for each in toolbox.run("customers_list", search="Olse").structured["customers"]] == [
        "Kim Olse"
    ]


def test_a_labelled_phone_and_a_number_without_its_dash_are_found(toolbox):
    assert "1042" in [row.number for row in search(toolbox, "Tel: 503 555 0142").rows]
    make_order(toolbox, number="JT-0931")
    assert [row.number for row in search(toolbox, "JT0931").rows] == ["JT-0931"]


def test_an_email_and_a_phone_are_found_behind_hundreds_that_hold_the_same_text(toolbox, shop):
    strangers = [buyer("Ash", "Brandt", email="ashlee@example.org", postcode="97205")] * 790
    add_orders(shop, strangers + [buyer("Lee", "Marchetti", email="lee@example.org", phone="+1 541.555.7205")] * 3)
    for typed in ("lee@example.org", "(541) 555-7205"):
        found = search(toolbox, typed)
        assert (found.total, found.caveat, {row.buyer for row in found.rows}) == (3, "", {"Lee Marchetti"})
        [person] = toolbox.run("customers_list", search=typed).structured["customers"]
        assert (person["email"], person["orders"]) == ("lee@example.org", 3)


def test_600_orders_are_counted_and_listed_to_the_end_without_reading_them_all(toolbox, shop, host):
    total = add_orders(shop, [buyer("Meg", "Okoro", phone="206-555-0600")] * 600)
    for typed, most in (("Meg Okoro", 1), ("meg.okoro@example.net", 2), ("+1 (206) 555 0600", 1)):
        host.clear()
        assert search(toolbox, typed).total == 600 and len(searches(host)) == most
    host.clear()
    [person] = toolbox.run("customers_list", search="Meg Okoro").structured["customers"]
    assert (person["orders"], person["spend"]) == (600, f"{600 * total} USD") and len(searches(host)) <= 3
    assert search(toolbox, "Meg Okoro", page=60).rows[-1] == search(toolbox, "Meg Okoro", oldest_first=True).rows[0]

    host.on("GET", "wc-analytics").reply(
        404, {"code": "rest_no_route", "message": "No route.", "data": {"status": 404}}
    )
    shown = card(toolbox, "customer", "meg.okoro@example.net")
    assert (shown["order_count"], shown["spend"], shown["caveat"]) == (600, f"${600 * total:,}", "")


def test_a_tracking_number_is_looked_for_among_recent_shipments(toolbox, shop):
    add_orders(shop, [buyer("Al", "Moss")] * 150)
    parcel = {"tracking_provider": "USPS", "tracking_number": "9400111899223855550142"}
    order = make_order(toolbox, meta_data=[{"key": "_wc_shipment_tracking_items", "value": [parcel]}])
    [row] = search(toolbox, "9400 1118 9922 3855 5501 42").rows
    assert (row.id, row.why) == (order["id"], "Tracking number")
    fulfilled = card(toolbox, "order", "1377")["tracking"][0]["number"]
    assert [row.number for row in search(toolbox, fulfilled.lower()).rows] == ["1377"]
    # It ends like the phone number on order 1042.
    missed = search(toolbox, "771235035550142")
    assert not missed.rows and "the 500 orders that changed last" in missed.caveat


@pytest.mark.parametrize("typed", ["447911123456", "0044 7911 123456", "Mobile: 07911 123456"])
def test_a_long_phone_number_is_still_one(typed):
    assert Phone.read(typed).matches("+44 7911 123456")


def test_amounts_are_compared_exactly_or_as_far_as_is_said(toolbox, shop):
    rows = call(toolbox, "GET", "orders?status=on-hold&per_page=100&_fields=number,total")
    [first, *_] = toolbox.run("orders_list", status="on hold", sort="largest").structured["orders"]
    assert first["number"] == max(rows, key=lambda row: float(row["total"]))["number"]
    exact = toolbox.run("orders_list", total=f"${first['total']}").structured
    assert first["number"] in [row["number"] for row in exact["orders"]] and "incomplete" not in exact
    add_orders(shop, [buyer("Al", "Moss")] * 1200)
    assert "Only 1,500 of 1,6" in toolbox.run("orders_list", total="0.07").summary


@pytest.mark.parametrize("typed", ["1042, 1044", "orders #1044 and # 1042", "1042 1044", "1042;1044,1042"])
def test_several_numbers_are_listed_with_their_sum(toolbox, typed):
    found = toolbox.run("orders_list", search=typed).structured
    assert sorted(row["number"] for row in found["orders"]) == ["1042", "1044"]
    assert found["sum"] == f"${sum(Decimal(row['total']) for row in found['orders'])}, paid or not"


def test_several_numbers_keep_to_the_filters_and_name_what_is_missing(toolbox):
    status = call(toolbox, "GET", "orders/1049")["status"]
    found = toolbox.run("orders_list", search="1042, 1049, 99999", status=status)
    assert [row["number"] for row in found.structured["orders"]] == ["1049"]
    assert "There is no order #99999." in found.summary


def test_the_sum_covers_every_page_and_keeps_currencies_apart(toolbox):
    call(
        toolbox,
        "POST",
        "orders",
        status="cancelled",
        currency="SEK",
        fee_lines=[{"name": "Fee", "total": "800", "tax_status": "none"}],
    )
    rows = toolbox.api.get("wc/v3/orders?status=cancelled&per_page=100").json()
    dollars = sum(Decimal(row["total"]) for row in rows if row["currency"] == "USD")
    assert "sum" not in toolbox.run("orders_list", status="cancelled", per_page=2).structured
    assert (
        f"Together: SEK800.00 and ${dollars:,}"
        in toolbox.run("orders_list", status="cancelled", per_page=2, sum=True).summary
    )


def test_an_age_leaves_out_younger_orders(toolbox):
    ages = [row["age"] for row in toolbox.run("orders_list", older_than=3).structured["orders"]]
    assert min(int(age.split()[0]) for age in ages) in (3, 4)


def test_the_best_customer_may_be_a_guest(toolbox, shop):
    total = add_orders(shop, [buyer("Meg", "Okoro")] * 300)
    best = toolbox.run("customers_list", sort="spend").structured["customers"][0]
    assert (best["guest"], best["name"], best["spend"]) == (True, "Meg Okoro", f"{300 * total} USD")


def test_an_unknown_category_is_refused_with_those_that_exist(toolbox):
    name = toolbox.run("products_list").structured["products"][-1]["categories"]
    assert name in refusal(toolbox.run, "products_list", category="Spaceships").summary


def test_a_tracking_number_that_is_also_a_valid_phone_number_is_found(toolbox):
    toolbox.api.put("wc/v3/orders/1042", json={"meta_data": [{"key": "_tracking_number", "value": "2125550199"}]})
    assert [each.id for each in toolbox.run("orders_list", search="2125550199").references] == ["1042"]
