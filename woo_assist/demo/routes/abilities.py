"""WordPress's Abilities API: listing abilities, and running one by the only method that it takes."""

from woo_assist.demo.abilities import ABILITIES, Ability
from woo_assist.demo.rest.params import STRING, Invalid, validate
from woo_assist.demo.rest.replies import PAGING, page_of
from woo_assist.demo.rest.routing import RestReply, RestRequest, Routes
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.records import Json

routes = Routes("/wp-abilities/v1/abilities")
_FILTERS = PAGING | {"per_page": PAGING["per_page"] | {"default": 50}, "category": STRING}


def _find(call: RestRequest) -> Ability:
    for ability in ABILITIES:
        if ability.name == call.args["name"]:
            return ability
    raise RestError(404, "rest_ability_not_found", "Ability not found.")


def _category(ability: Ability) -> str:
    return ability.name.partition("/")[0]


def _shape(call: RestRequest, ability: Ability) -> Json:
    address = f"{call.home}/wp-json/wp-abilities/v1/abilities/{ability.name}"
    annotations = {name: getattr(ability, name) for name in ("readonly", "destructive", "idempotent")}
    return {
        "name": ability.name,
        "label": ability.label,
        "description": ability.description,
        "category": _category(ability),
        # PHP writes an empty schema as a list.
        "input_schema": ability.input_schema or [],
        "output_schema": {"type": "object"},
        "meta": {"annotations": annotations, "show_in_rest": True},
        "_links": {"self": [{"href": address}], "wp:action-run": [{"href": f"{address}/run"}]},
    }


def _check_method(ability: Ability, method: str) -> None:
    if ability.readonly:
        wanted, kind = "GET", "Read-only abilities"
    elif ability.destructive and ability.idempotent:
        wanted, kind = "DELETE", "Abilities that perform destructive actions"
    else:
        wanted, kind = "POST", "Abilities that perform updates"
    if method != wanted:
        raise RestError(405, "rest_ability_invalid_method", f"{kind} require {wanted} method.")


def _valid_input(ability: Ability, given: object) -> Json:
    if ability.input_schema is None and given is not None:
        message = f'Ability "{ability.name}" does not define an input schema required to validate the provided input.'
        raise RestError(400, "ability_missing_input_schema", message)
    try:
        return validate(given, ability.input_schema or {}, "input") or {}
    except Invalid as fault:
        message = f'Ability "{ability.name}" has invalid input. Reason: {fault}'
        raise RestError(400, "ability_invalid_input", message) from None


@routes.on("GET", args=_FILTERS, access="wordpress")
def list_abilities(call: RestRequest) -> RestReply:
    """Like WordPress 7.0, this ignores a filter on annotations."""
    wanted = call.args.get("category")
    return page_of(call, [ability for ability in ABILITIES if not wanted or _category(ability) == wanted], _shape)


@routes.on("GET POST PUT PATCH DELETE", "/<<name>>/run", access="wordpress")
def run_ability(call: RestRequest) -> Json:
    ability = _find(call)
    _check_method(ability, call.method)
    return ability.run(call.shop, _valid_input(ability, call.args.get("input")))


@routes.on("GET", "/<<name>>", access="wordpress")
def get_ability(call: RestRequest) -> Json:
    return _shape(call, _find(call))
