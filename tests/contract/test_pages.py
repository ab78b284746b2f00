"""What a ticket reads of a store beside its orders: its pages, and the address that it mails from."""

from tests.support.orders import unique
from woo_assist.html_text import html_text
from woo_assist.woo.options import fetch_option
from woo_assist.woo.pages import policy_pages


def test_a_visitor_reads_the_published_policy_pages(toolbox, admin_toolbox):
    def page(title, status="publish"):
        fields = {"title": title, "status": status, "content": "<h2>Time</h2><p>30 days &amp; no more.</p>"}
        return admin_toolbox.api.post("wp/v2/pages", json=fields).raise_for_status().json()["id"]

    name = unique()
    returns, terms = page(f"Returns & more {name}"), page(f"Rules {name}")
    page(f"Shipping {name}", "draft"), page(f"Our story {name}")
    setting = "wc/v3/settings/advanced/woocommerce_terms_page_id"
    toolbox.api.put(setting, json={"value": str(terms)}).raise_for_status()

    found = {each.id: each for each in toolbox.wait(policy_pages(toolbox.reader)) if name in each.title.rendered}
    assert found.keys() == {returns, terms}
    assert found[returns].title.rendered == f"Returns & more {name}"
    assert html_text(found[returns].content.rendered) == "## Time\n\n30 days & no more."
    assert toolbox.api.get("wp/v2/pages").status_code == 401


def test_a_key_reads_the_address_that_the_store_mails_from(toolbox):
    assert "@" in toolbox.wait(fetch_option(toolbox.reader, "email", "woocommerce_email_from_address"))
