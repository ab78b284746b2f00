"""What the cards answer beyond a record's own fields: payment, downloads, measures, and a coupon for one buyer."""

import httpx
import pytest

from tests.support.toolbox import TLS
from woo_assist.woo.links import reset_password_url, shop_url


def order_card(goods, order):
    return goods.card("order", f"id:{order['id']}")


def test_the_pay_link_is_shown_only_while_the_order_can_be_paid(goods, buy):
    pending, held = buy("pending", transaction_id="ch_1"), buy("on-hold")
    card = order_card(goods, pending)
    assert card.payment.pay_link == pending["payment_url"] and pending["order_key"] in card.payment.pay_link
    assert "Transaction id: ch_1" in card.text
    assert held["payment_url"] and held["order_key"] not in order_card(goods, held).text


@pytest.mark.parametrize(
    ("note", "said"),
    [("Card declined: do not honor.", "“Card declined: do not honor.”"), ("Awaiting the bank.", "give no reason")],
)
def test_the_reason_for_a_failed_payment_comes_from_the_gateways_note(api, goods, buy, note, said):
    order = buy("pending")
    api.create(f"orders/{order['id']}/notes", note=note)
    goods.put(f"orders/{order['id']}", status="failed")
    assert said in order_card(goods, order).payment.failure


def test_downloads_say_what_is_left_and_what_may_be_used_up(goods, buy, account, ebook):
    lines = [{"product_id": ebook(download_limit=limit)} for limit in (3, 0)]
    order, guest = buy("completed", customer_id=account, line_items=lines), buy("completed", line_items=lines[:1])
    left, used_up = order_card(goods, order).downloads
    assert left.state == "3 downloads left" and "may be used up" in used_up.state
    assert "guest" in order_card(goods, guest).downloads[0].state
    assert order["order_key"] not in order_card(goods, order).text


def test_a_product_card_describes_it(api, goods):
    wool = [{"name": "Material", "options": ["Wool", "Silk"]}]
    id = goods.product(description="<p>Warm &amp; light.</p><p>Hand wash.</p>", weight="1.5", attributes=wool)
    about = goods.card("product", str(id)).about
    assert about.description == "Warm & light.\nHand wash."
    assert about.weight == f"1.5 {api.read('settings/products/woocommerce_weight_unit')['value']}"
    assert about.attributes == (("Material", "Wool, Silk"),)
    assert about.shop_link.url == api.read(f"products/{id}")["permalink"]


def test_the_points_of_a_description_do_not_run_together(goods):
    id = goods.product(description="<p>Linen.</p><ul><li>Wash cold</li><li>Runs small</li></ul>")
    about = goods.card("product", str(id)).about
    assert (about.lead, about.folds()) == ("Linen. Wash cold · Runs small", [])


def test_a_coupon_is_judged_for_one_buyer(toolbox, goods, buy, account):
    code, holder = f"c{goods.tag}".lower(), f"{goods.tag}@example.com"
    goods.make("coupons", code=code, amount="1", usage_limit_per_user=1, email_restrictions=["*@example.com"])
    for who in ({"customer_id": account}, {"billing": {"email": "guest@example.com"}}):
        buy(coupon_lines=[{"code": code}], **who)

    def answer(email):
        return toolbox.run("coupons_list", code=code, email=email).summary

    assert "has used it 1 time" in answer(holder.upper()) and "has used it 1 time" in answer("guest@example.com")
    assert "can be used today by new@example.com" in answer("new@example.com")
    assert "is not for new@example.org" in answer("new@example.org")


def test_a_customer_card_lists_what_was_given_and_the_reset_page(api, goods, buy, account):
    order, code = buy(customer_id=account), f"sorry-{goods.tag}".lower()
    api.create(f"orders/{order['id']}/refunds", amount="5.00", reason="Chipped", api_refund=False)
    goods.make("coupons", code=code, amount="3", email_restrictions=[f"{goods.tag}@example.com"])
    card = goods.card("customer", str(account))
    assert card.given.refunds == (f"$5.00 on #{order['number']}: Chipped",)
    assert card.given.coupons == (f"{code}: $3.00 off the order, not used",)
    assert card.reset_link.endswith(("/lost-password/", "action=lostpassword"))
    if "wp-login" not in card.reset_link:
        assert "user_login" in httpx.get(card.reset_link, verify=TLS).text


def test_a_customer_card_lists_free_replacements(goods, buy, mug):
    order = buy("completed")
    goods.applied("orders_create", for_order=f"id:{order['id']}", items=[{"sku": f"id:{mug}"}], reason="Chipped")
    (replacement,) = goods.card("customer", order["billing"]["email"]).given.replacements
    assert f"1 × {goods.tag} Mug" in replacement


def test_a_link_that_the_store_gives_must_stay_on_the_store(toolbox):
    store = toolbox.store.model_copy(update={"url": "https://shop.example"})
    assert shop_url(store, "https://www.shop.example/a") == "https://www.shop.example/a"
    away = "https://other.example/", "http://shop.example/", "https://a@shop.example/", "javascript:1", ""
    assert {shop_url(store, address) for address in away} == {""}
    assert (
        reset_password_url(store, "https://shop.example/?page_id=8", "lost") == "https://shop.example/?page_id=8&lost"
    )


def test_a_short_description_that_the_long_one_repeats_is_said_once(goods):
    id = goods.product(short_description="Holds 12 oz.", description="<p>Holds 12 oz.</p><p>Glazed by hand.</p>")
    assert goods.card("product", str(id)).about.description == "Holds 12 oz.\nGlazed by hand."
