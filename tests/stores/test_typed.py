import pytest
from hypothesis import given
from hypothesis import strategies as st

from woo_assist.errors import InvalidInput
from woo_assist.stores.typed import slug_for, store_address, store_credentials, store_slug
from woo_assist.woo.connection import Credentials

KEY, SECRET = "ck_" + "ab12" * 10, "cs_" + "cd34" * 10


@pytest.mark.parametrize(
    "typed",
    [
        "shop.example.com",
        "  shop.example.com/ \n",
        "//shop.example.com",
        "HTTPS://SHOP.EXAMPLE.COM:443/WP-ADMIN/",
        "https://shop.example.com/wp-admin/admin.php?page=wc-orders&s=ann@example.com",
        "shop.example.com/wp-json/wc/v3/orders?consumer_key=ck_1",
        "shop.example.com//wp-login.php",
        "shop.example.com/index.php#top",
        "\u200bshop.example.com?from=ann@example.com",
    ],
)
def test_an_address_as_people_type_it(typed):
    assert store_address(typed) == "https://shop.example.com"


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        ("Example.com/Shop/wp-admin/", "https://example.com/Shop"),
        ("example.com:8443/wp-jsonish/", "https://example.com:8443/wp-jsonish"),
        ("bücher.example", "https://xn--bcher-kva.example"),
        ("http://LOCALHOST:8080/", "http://localhost:8080"),
        ("http://[::1]:8080", "http://[::1]:8080"),
    ],
)
def test_a_folder_a_port_and_loopback_are_kept(typed, address):
    assert store_address(typed) == address


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        (" ", "Give the store's address"),
        ("http://shop.example.com", "https://"),
        ("http://localhost.example.com", "https://"),
        ("ftp://localhost", "https://"),
        ("https://ann:hush@shop.example.com", "Leave the user name and password out"),
        ("ann:hush@shop.example.com/wp-admin", "Leave the user name and password out"),
        ("my hush shop", "not a web address"),
        ("https://", "not a web address"),
        ("shop.example.com:hush", "not a web address"),
        ("shop.example.com:99999", "not a web address"),
        ("https//shop.example.com", "not a web address"),
        ("https:/shop.example.com", "not a web address"),
    ],
)
def test_a_bad_address_is_refused_without_being_repeated(typed, words):
    with pytest.raises(InvalidInput, match=words) as caught:
        store_address(typed)
    assert "hush" not in str(caught.value)


@given(st.lists(st.sampled_from([*"a1.:/@?#%[] é\\", "https://", "http://", "xn--", "/wp-admin"]), max_size=9))
def test_any_text_is_refused_or_gives_an_address_that_stays_as_it_is(parts):
    try:
        address = store_address("".join(parts))
    except InvalidInput:
        return
    assert store_address(address) == address
    assert address.startswith("https://")


def test_spaces_round_and_inside_credentials_mean_nothing():
    assert store_credentials(f" {KEY[:9]} {KEY[9:].upper()}\n", f"\u200b{SECRET}\xa0") == Credentials(KEY, SECRET)
    assert store_credentials(" Ann Lee ", " abcd EFGH\n1234 ") == Credentials("Ann Lee", "abcdEFGH1234")


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ((KEY, " "), "Give both"),
        (("", SECRET), "Give both"),
        ((SECRET, KEY), "mixed up"),
        (("…b12ab12", SECRET), "whole key"),
        (("ann", "abcd", True), "Only a REST key"),
    ],
)
def test_credentials_that_cannot_work_are_refused(given, words):
    with pytest.raises(InvalidInput, match=words):
        store_credentials(*given)


def test_short_names():
    assert store_slug(" North-Shop ") == "north-shop"
    assert slug_for("https://www.north.example/EU") == "north-example-eu"
    for bad in ("north shop", "", "-x", "a/b", "x" * 41):
        with pytest.raises(InvalidInput, match="short name"):
            store_slug(bad)
