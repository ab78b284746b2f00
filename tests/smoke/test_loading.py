import pytest

from woo_assist.errors import InvalidInput
from woo_assist.smoke.loading import load_scenarios, on_one_store, pick

HEAD = '[[scenario]]\nname = "mine"\nkind = "lookup"\nsay = "hello"\n'


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ('fact = "x"', "fact: there is no such field here (perhaps facts)"),
        ("", "nothing is expected"),
        ('facts = "a|"', "facts 1: “a|” is empty, or has an empty alternative"),
        ('facts = "{sale today}"', "facts 1: {sale today} is not a figure"),
        ('facts = "{sales soon}"', "sales is followed by one of today"),
        ('cards = "1042"', "cards 1: “1042” names no record"),
        ('changes."order 1".state = "x"', "changes: order 1 has no field state"),
        ('changes."customer a@b.co".name = "x"', "only an order, a product, a coupon or a subscription can change"),
        ('changes."order 1".resent = true', "emails: say who gets the email"),
        ('facts = "x"\nconfirm = "maybe"', "confirm: Input should be 'approve' or 'reject'"),
        ('facts = "x"\nany_store = true\nsetup.route = "wc/v3/orders"', "setup: it writes to the store"),
        ('facts = "x"\n[[scenario.then]]\nfacts = "y"', "then 1 say: it is missing"),
        ('facts = "x"\n[[scenario.then]]\nsay = "/order 1"', "then 1 say: a command is answered without the model"),
        (f'facts = "x"\n{HEAD}facts = "y"', "already has a scenario of this name"),
    ],
)
def test_a_mistake_is_named_with_its_file_scenario_and_field(written, rest, message):
    file = written(HEAD + rest)
    with pytest.raises(InvalidInput) as raised:
        load_scenarios([file])
    assert str(raised.value).startswith(f"{file}, scenario mine: ")
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("say = “hi”".encode(), "is not valid TOML.*line 1"),
        (b'[scenario]\nname = "x"', r"starts with a line \[\[scenario\]\]"),
        (b"", r"starts with a line \[\[scenario\]\]"),
        (HEAD.encode("utf-16"), "is not UTF-8"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, content, message):
    (tmp_path / "mine.toml").write_bytes(content)
    with pytest.raises(InvalidInput, match=message):
        load_scenarios([tmp_path])


def test_loose_typing_reads_as_clean_typing(written):
    clean = 'name="a-b"\nkind="multi-step"\nsay="x"\nfacts=["48"]\nchanges."order 7"."shipping.city"="Reno"'
    loose = 'name=" A b"\nkind="Multi step"\nsay=" x "\nfacts=48\nchanges."Order #7".Shipping.city="Reno"'
    windows = f"\ufeff[[scenario]]\n{loose}".replace("\n", "\r\n")
    assert load_scenarios([written(windows)]) == load_scenarios([written(f"[[scenario]]\n{clean}")])


def test_a_date_is_a_value_with_or_without_quotes(written):
    (scenario,) = load_scenarios([written(HEAD + 'changes."coupon x".expires = 2030-01-31')])
    assert scenario.changes == {"coupon x": {"expires": "2030-01-31"}}


def test_picking():
    scenarios = load_scenarios()

    def names(only, kinds, store=""):
        return [scenario.name for scenario in on_one_store(pick(scenarios, only, kinds), store)[1]]

    assert names(["Refund, fr*-cancel"], []) == ["refund", "french-cancel"]
    assert names([], ["Off topic"]) == ["poem", "trivia"]
    assert names([], ["refusal"], "shop") == ["delete-order"]
    with pytest.raises(InvalidInput, match=r"No scenario is named refnud \(perhaps refund\)"):
        names(["refund", "refnud"], [])
    with pytest.raises(InvalidInput, match="Only those marked any_store"):
        names(["refund"], [], "shop")
