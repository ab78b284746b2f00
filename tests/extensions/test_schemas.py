import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from woo_assist.agent.tools import ToolError
from woo_assist.extensions.parameters import parameters_of
from woo_assist.extensions.schemas import UnusableSchema, tool_input

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
RAW = {
    "type": "object",
    "default": [],
    "properties": {
        "id": {"type": "integer", "required": True, "minimum": 0, "exclusiveMinimum": True, "context": ["view"]},
        "context": {"type": ["string", "null"], "sanitize_callback": "trim", "required": False, "pattern": r"\p{L}"},
        "extra": {"type": "object", "properties": [], "default": [], "arg_options": {"validate_callback": []}},
        "tags": {"type": "array", "readonly": True},
        "size": {"type": "string", "enum": {"0": "s", "2": "l"}},
    },
}
EITHER = {
    "type": "object",
    "oneOf": [
        {"properties": {"kind": {"enum": ["post"]}, "zip": TEXT}, "required": ["kind", "zip"]},
        {"properties": {"kind": {"const": "pickup"}, "counter": NUMBER}, "required": ["kind", "counter"]},
    ],
}


def test_a_raw_wordpress_schema_is_prepared_and_a_prepared_one_is_left_alone():
    prepared = parameters_of(RAW)
    assert prepared == {
        "type": "object",
        "properties": {
            "id": NUMBER,
            "context": TEXT,
            "extra": {"type": "object", "properties": {}, "default": {}},
            "tags": {"type": "array", "items": {}},
            "size": {"type": "string", "enum": ["s", "l"]},
        },
        "required": ["id"],
    }
    assert parameters_of(prepared) == prepared


@pytest.mark.parametrize("schema", [None, [], {}, {"type": "object", "properties": []}, {"type": ["object", "null"]}])
def test_no_arguments(schema):
    assert parameters_of(schema) == {"type": "object", "properties": {}}


def test_combinators_at_the_root_become_one_object():
    properties = {"kind": {"enum": ["post", "pickup"]}, "zip": TEXT, "counter": NUMBER}
    assert parameters_of(EITHER) == {"type": "object", "properties": properties, "required": ["kind"]}
    both = {"allOf": [{"properties": {"a": TEXT}, "required": ["a"]}, {"properties": {"b": TEXT}, "required": ["b"]}]}
    assert parameters_of(both) == {"type": "object", "properties": {"a": TEXT, "b": TEXT}, "required": ["a", "b"]}


def test_references_are_written_out_and_a_recurring_one_is_left_open():
    node = {"type": "object", "properties": {"name": TEXT, "parent": {"$ref": "#/$defs/node"}}}
    schema = {"type": "object", "properties": {"node": {"$ref": "#/$defs/node"}}, "$defs": {"node": node}}
    assert parameters_of(schema)["properties"]["node"]["properties"] == {"name": TEXT, "parent": {}}
    with pytest.raises(ToolError, match=r"node\.parent\.name: 5 is not of type"):
        tool_input(schema, {"node": {"parent": {"name": 5}}})


def test_input_that_is_no_object_is_one_argument():
    assert parameters_of(TEXT) == {"type": "object", "properties": {"input": TEXT}, "required": ["input"]}
    assert tool_input(TEXT, {"input": "B-7"}) == "B-7"


@pytest.mark.parametrize(
    ("schema", "reason"),
    [
        ("string", "not a JSON object"),
        ({"properties": {"id": {"type": "int"}}}, "at properties.id.type"),
        ({"properties": {"id": {"$ref": "#/$defs/id"}}}, "does not hold"),
        ({"$ref": "#"}, "only to itself"),
        ({"properties": {"filter[name]": TEXT}}, "argument named"),
        ({"properties": {"sku": {"enum": [f"sku-{n}" for n in range(2000)]}}}, "16 KB"),
    ],
)
def test_an_unusable_schema_says_why(schema, reason):
    with pytest.raises(UnusableSchema, match=reason):
        parameters_of(schema)


def test_a_remote_reference_is_never_fetched(shop, host):
    schema = {"type": "object", "not": {"$ref": f"{shop.url}/schema.json"}}
    with pytest.raises(UnusableSchema, match="never fetches"):
        parameters_of(schema)
    with pytest.raises(ToolError):
        tool_input(schema, {})
    assert host.requests == []


@pytest.mark.parametrize(
    ("schema", "arguments", "message"),
    [
        (RAW, {}, "'id' is a required property"),
        (RAW, {"id": 0}, "id: 0 is less than or equal to the minimum"),
        (RAW, {"id": None}, "'id' is a required property"),
        (RAW, {"id": 1, "tags": [1e999]}, "cannot be sent"),
        (RAW, {"id": 1, "context": "x" * 20_000}, "over 20,000"),
        (EITHER, {"kind": "post", "counter": 2}, "'zip' is a required property"),
        (None, {"id": 1}, "takes no arguments"),
        (TEXT, {"id": 1}, "one argument, named input"),
    ],
)
def test_arguments_are_checked_against_the_original(schema, arguments, message):
    with pytest.raises(ToolError, match=message):
        tool_input(schema, arguments)


def test_a_pattern_that_python_would_misread_is_left_to_the_store():
    assert tool_input(TEXT | {"pattern": "^[[:alpha:]]+$"}, {"input": "abc"}) == "abc"


def test_null_is_absent_unless_the_schema_takes_it():
    assert tool_input(RAW, {"id": 1, "size": None, "context": None}) == {"id": 1, "context": None}


KEYWORDS = [
    *("type", "properties", "items", "oneOf", "anyOf", "allOf", "not", "required"),
    *("enum", "const", "$ref", "$defs", "default", "pattern", "a"),
]
ANY_JSON = st.recursive(
    st.sampled_from([None, True, 1, "object", "array", "null", "a", "#", "#/$defs/a", "#/default", "#/required/0"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYWORDS), inner, max_size=3),
    max_leaves=10,
)


@settings(max_examples=300)
@given(st.dictionaries(st.sampled_from(KEYWORDS), ANY_JSON, max_size=3))
def test_any_schema_is_either_refused_or_a_plain_object(schema):
    try:
        parameters = parameters_of(schema)
    except UnusableSchema:
        return
    assert parameters["type"] == "object"
    assert set(parameters) <= {"type", "properties", "required", "additionalProperties"}
    assert set(parameters.get("required", ())) <= set(parameters["properties"])
