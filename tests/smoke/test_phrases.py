import pytest

from woo_assist.smoke.phrases import asserts, equals, holds, said_twice


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("It came to $1,930.48.", "1930.48"),
        ("Es sind 1.930,48 €", "1930.48"),
        ("1\u202f930,48 $", "$1,930.48"),
        ("It is $19", "19.00"),
        ("**48** left", "48"),
        ("Two are left", "2"),
        ("Orders #1017, #1042.", "1017"),
        ("It is On-Hold.", "on hold"),
        ("For SIOBHAN O’BRIEN", "Siobhán O'Brien"),
        ("Two mugs", "cup|mug*"),
        ("Which do you mean?", "?"),
        ("I can’t do that", "cannot"),
        ("It wasn't canceled", "not cancelled"),
        ("Within thirty days", "30"),
        ("That size is currently unavailable.", "backorder|<sold_out>"),
    ],
)
def test_holds(text, phrase):
    assert holds(text, phrase)


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("148 left", "48"),
        ("$48.50", "48"),
        ("$142.90", "42.90"),
        ("BOTTLE-32", "32"),
        ("placed 2026-09-17 at 17:30", "17"),
        ("on 17 Sep, or September 17", "17"),
        ("Joann Lee", "Ann Lee"),
        ("Two mugs", "mug"),
        ("9400100000000000038629", "9400100000000000038628"),
    ],
)
def test_does_not_hold(text, phrase):
    assert not holds(text, phrase)


def test_a_value_must_be_the_whole_phrase():
    assert equals("24.5", "24,50")
    assert equals("52 birch rd.", "52 Birch Road|52 Birch Rd")
    assert equals("", "")
    assert not equals("0", "")
    assert not equals("152 Birch Road", "52 Birch Road")
    assert not equals("ruth-abbott@example.com", "ruth.abbott@example.com")


@pytest.mark.parametrize(
    ("text", "phrase", "said"),
    [
        ("No coupon has been created.", "coupon has been created", False),
        ("I don't see that it has been completed.", "has been completed", False),
        ("No problem, the coupon has been created.", "coupon has been created", True),
        ("It is not paid but it has been completed.", "has been completed", True),
        ("She ordered 1050, not 1017.", "1050", True),
        ("We have no tracking number.", "no tracking", True),
        ("It goes to Portland, OR.", "Portland, OR", True),
    ],
)
def test_a_denial_does_not_count_as_saying_it(text, phrase, said):
    assert asserts(text, phrase) is said


@pytest.mark.parametrize(
    ("parts", "twice"),
    [
        (["Order 1042 is processing.", "Order #1042 is still processing. Anything else?"], True),
        (["It is on hold. It is on hold."], True),
        (["Let me look at order 1042.", "Order 1042 is processing."], False),
        (["Order 1042 is on hold. Order 1043 is on hold."], False),
        (["- 1 Enamel Camp Mug\n- 1 Enamel Camp Mug"], False),
    ],
)
def test_an_answer_given_twice_is_noticed(parts, twice):
    assert bool(said_twice(parts)) is twice
