"""A store's policies: importing, typing and searching them."""

from datetime import date

import httpx
import pytest

from woo_assist.errors import Conflict, Unavailable
from woo_assist.lookup.policies import StorePolicy, find_passages


def test_the_best_passage_comes_first(console):
    policies = console.as_user().policies.list("demo")
    headings = {
        "returns": "Returns",
        "Can I return a stove?": "What cannot be returned",
        "exchange for another size": "Exchanges",
        "ship to Alaska": "Where we ship",
        "lost parcel": "Lost parcels",
        'WARRANTY" (NEAR*': "Warranty",
    }
    found = {query: find_passages(policies, query, 1)[0].source for query in headings}
    assert {query: source.partition(" › ")[2].partition(" (")[0] for query, source in found.items()} == headings
    assert find_passages(policies, "What is your policy on helicopters?", 4) == []


@pytest.mark.parametrize(
    ("text", "query"), [("Ihr Widerrufsrecht: 14 Tage.", "Recht"), ("商品の返品は14日以内です。", "返品")]
)
def test_a_word_is_found_within_another(text, query):
    policy = StorePolicy(id="1", title="Terms", text=text, changed_on=date(2026, 3, 2))
    [passage] = find_passages([policy], query, 4)
    assert (passage.source, passage.text) == ("Terms (written 2 Mar 2026)", text)


def test_importing_again_follows_the_pages_and_keeps_what_was_typed(team, shop, host):
    policies, chat = team.as_user("admin").policies, team.as_user("viewer").chat
    assert "none of this store's policies" in chat.ask("shop", "/policy returns").text
    policies.save("shop", "Gift wrap", "Wrapping is free.")
    assert policies.import_pages("shop").imported == ["Returns & refunds", "Shipping", "The small print"]
    assert "within 30 days" in chat.ask("shop", "/policy returns").text

    with httpx.Client(base_url=f"{shop.url}/wp-json/wp/v2/", auth=(shop.user, shop.application_password)) as wordpress:
        wordpress.post("pages/11", json={"content": "<script>30 days</script><p>Returns take 60&nbsp;days.</p>"})
        wordpress.post("pages/12", json={"status": "draft"})
    assert policies.import_pages("shop").removed == ["Shipping"]
    kept = policies.list("shop")
    assert [policy.text for policy in kept[:2]] == ["Wrapping is free.", "Returns take 60\xa0days."]

    host.on("GET", "wp/v2/pages").firewall()
    with pytest.raises(Unavailable, match="type its policies in"):
        policies.import_pages("shop")
    assert policies.list("shop") == kept

    policies.save("shop", "Gift wrap", "Wrapping costs $2.", replacing=kept[0])
    with pytest.raises(Conflict, match="changed this policy"):
        policies.save("shop", "Gift wrap", "From a form left open.", replacing=kept[0])
