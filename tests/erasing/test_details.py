import pytest

from woo_assist.erasing.customer import Details, KnownCustomer, plain

DETAILS = Details(
    KnownCustomer(
        {"ann@example.com"},
        names={"Ann Lee", "Zoë Anna Müller", "山田 花子", "Cher"},
        phones={"+1 503.555.0142", "+44 20 7946 0958", "12"},
    )
)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Write to <ANN@Example.com>.", "email"),
        ("mailto:ann@example.com?subject=x", "email"),
        ("https://shop.test/?s=ann%40example.com", "email"),
        ('{"text":"From:\\nann@example.com"}', "email"),
        ("joann@example.com, mary.ann@example.com, ann@example.com.au", None),
        ("(503) 555-0142", "phone"),
        ("+15035550142", "phone"),
        ("020 7946 0958", "phone"),
        ("0044 (0)20 7946 0958", "phone"),
        ("415 555 0142, 9503555014211, order 12", None),
        ("sorry-ann-lee", "name"),
        ("ANNLEE10", "name"),
        ("Lee, Ann", "name"),
        ("ZOE MUELLER", "name"),
        ('{"search": "Zo\\u00eb M\\u00fcller"}', "name"),
        ("山田花子様", "name"),
        ("Joann Lee; Ann Leeds, Ann, Ms Lee, Cher, 山田太郎", None),
    ],
)
def test_a_detail_is_found_however_it_is_written_and_only_whole(text, found):
    kinds = [kind for kind in ("email", "phone", "name") if getattr(DETAILS, f"has_{kind}")(plain(text))]
    assert kinds == ([found] if found else [])
