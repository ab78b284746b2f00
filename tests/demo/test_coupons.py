"""Coupons, and applying them to an order."""


def apply(api, code):
    return api.put("orders/1042", json={"coupon_lines": [{"code": code}]}).json()


def test_create(api):
    coupon = api.create("coupons", code="SORRY-15", amount=15, email_restrictions=["Ann@example.com"])
    assert (coupon["code"], coupon["amount"], coupon["discount_type"]) == ("sorry-15", "15.00", "fixed_cart")
    assert coupon["email_restrictions"] == ["ann@example.com"]
    assert api.create("coupons", code="a", date_expires="soonish")["date_expires"] == "1970-01-01T00:00:00"
    for body in [{"code": "Sorry-15"}, {"amount": "-5"}, {"amount": "150", "discount_type": "percent"}]:
        assert api.post("coupons", json={"code": "b"} | body).status_code == 400


def test_lookup_is_exact_unless_empty(api):
    assert api.ids("coupons", code="WELCOME10") == api.ids("coupons", search="welcome") == [301]
    assert api.ids("coupons", code="welcome") == []
    assert len(api.ids("coupons", code="")) == 5
    assert api.read("coupons/303")["used_by"] == ["jose.garcia@example.com", "joann@example.com"]


def test_a_coupon_that_expires_today_is_already_refused(api):
    api.create("coupons", code="today", amount="5", date_expires="2026-03-18")
    assert apply(api, "today")["message"] == "Coupon &quot;today&quot; has expired."


def test_the_seeded_coupons(api):
    assert "expired" in apply(api, "trailhead15")["message"]
    assert "Usage limit" in apply(api, "firsttwo")["message"]
    assert "minimum spend" in apply(api, "gearup20")["message"]
    order = apply(api, "welcome10")
    assert (order["discount_total"], order["total"]) == ("4.00", "38.61")


def test_a_new_amount_does_not_move_the_modified_time(api):
    assert api.read("coupons/301")["date_modified"] == api.change("coupons/301", amount="12")["date_modified"]
