import re

from hypothesis import example, given
from hypothesis import strategies as st

from woo_assist.extensions.definition import PluginDefinition
from woo_assist.extensions.names import function_name, name_guide, usable_short_names
from woo_assist.extensions.registry import BUILT_IN

LONG = "a" * 60
PART = st.one_of(
    st.text("ab-", min_size=1, max_size=3),
    st.text("ab_/.é ", min_size=1, max_size=4),
    st.text("ab", min_size=1, max_size=2).map(lambda end: LONG + end),
    st.sampled_from(sorted(BUILT_IN)).map(lambda name: name.replace("_", "-")),
    st.text(min_size=1),
)
TOOLS = st.sets(st.tuples(st.sampled_from(["ability", "mcp"]), st.tuples(PART, PART).map("/".join)), max_size=40)
LOOKALIKE = function_name("mcp", f"a/{LONG}").replace("mcp__a__", "a/")


def abilities(*names):
    return [PluginDefinition(kind="ability", name=name) for name in names]


@given(TOOLS)
@example({("ability", "a__b/c"), ("ability", "a/b__c"), ("ability", "a/b/c"), ("ability", "a_/b"), ("ability", "a/_b")})
@example({("mcp", f"a/{LONG}"), ("mcp", LOOKALIKE), ("mcp", "a/b.c"), ("mcp", "a/b_c")})
def test_any_names_give_unique_valid_function_names_that_map_back(tools):
    back = {function_name(kind, name): (kind, name) for kind, name in tools}
    assert set(back.values()) == tools
    assert all(re.fullmatch(r"[a-z][A-Za-z0-9_-]{0,63}", function) for function in back)
    shorts = usable_short_names([PluginDefinition(kind=kind, name=name) for kind, name in tools], BUILT_IN)
    names = [*back, *shorts.values(), *BUILT_IN]
    assert len(set(names)) == len(names)


def test_names_are_wordpresss_own_and_a_long_one_is_stable():
    assert function_name("ability", "acme/find-booking") == "wpab__acme__find-booking"
    assert function_name("ability", "acme/" + "b" * 52) == "wpab__acme__" + "b" * 52
    assert function_name("ability", "acme/" + "b" * 53) == "wpab__acme__" + "b" * 39 + "_a9c4f5efb499"
    assert function_name("mcp", "helpdesk/find_ticket") == "mcp__helpdesk__find_ticket"


def test_the_guide_has_only_the_names_used():
    tools = abilities("acme/find-booking", "acme/find", "a/get-status", "b/get-status", "acme/orders-get", "acme/move")
    text = "Use Find_Booking, then get_status or orders_get. See acme/move."
    assert name_guide(text, tools, BUILT_IN) == [
        "acme/move is wpab__acme__move",
        "find_booking is wpab__acme__find-booking",
        "get_status is wpab__a__get-status or wpab__b__get-status",
    ]


def test_a_label_that_is_a_sentence_makes_a_title_without_its_full_stop():
    assert PluginDefinition(kind="ability", name="loyalty/add", label="Add points. ").title == "Add points"
