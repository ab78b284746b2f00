"""Shipping zones, with their places and methods. The demo's checkout does not use them."""

from woo_assist.demo.rest.params import BOOLEAN, INTEGER, STRING
from woo_assist.demo.rest.replies import require_force
from woo_assist.demo.rest.routing import EDIT, RestReply, RestRequest, Routes
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.records import Json

routes = Routes("/wc/v3/shipping/zones")
_METHODS = {
    "flat_rate": {"title": "Flat rate", "tax_status": "taxable", "cost": "0"},
    "free_shipping": {"title": "Free shipping", "requires": "", "min_amount": "0"},
    "local_pickup": {"title": "Local pickup", "tax_status": "taxable", "cost": ""},
}
_EVERYWHERE_ELSE = {"id": 0, "name": "Locations not covered by your other zones", "order": 0}


def _zones(call: RestRequest) -> list[Json]:
    return [_EVERYWHERE_ELSE | {"locations": [], "methods": []}, *call.shop.shipping_zones]


def _find(call: RestRequest) -> Json:
    for zone in _zones(call):
        if zone["id"] == call.args["id"]:
            return zone
    raise RestError(404, "woocommerce_rest_shipping_zone_invalid", "Resource does not exist.")


def _shape(zone: Json) -> Json:
    return {name: zone[name] for name in _EVERYWHERE_ELSE}


def _method_shape(method: Json) -> Json:
    settings = _METHODS[method["method_id"]] | method.get("settings", {})
    return {
        "method_id": method["method_id"],
        "title": settings["title"],
        "enabled": method.get("enabled", True),
        "settings": {name: {"id": name, "value": value} for name, value in settings.items()},
    }


@routes.on("GET")
def list_zones(call: RestRequest) -> list[Json]:
    return [_shape(zone) for zone in sorted(_zones(call), key=lambda zone: (bool(zone["id"]), zone["order"]))]


@routes.on("POST", args={"name": STRING | {"required": True}, "order": INTEGER})
def create_zone(call: RestRequest) -> RestReply:
    id_ = max(zone["id"] for zone in _zones(call)) + 1
    zone = {"id": id_, "name": call.args["name"], "order": call.args.get("order", 0), "locations": [], "methods": []}
    call.shop.shipping_zones.append(zone)
    return RestReply(_shape(zone), 201)


@routes.on("DELETE", "/{id}", {"force": BOOLEAN})
def delete_zone(call: RestRequest) -> Json:
    require_force(call, "Shipping zones")
    call.shop.shipping_zones.remove(zone := _find(call))
    return _shape(zone)


@routes.on("GET", "/{id}/locations")
def list_places(call: RestRequest) -> list[Json]:
    return list(_find(call)["locations"])


@routes.on(EDIT, "/{id}/locations")
def replace_places(call: RestRequest) -> list[Json]:
    """Its body is a list, which WordPress hands over by position."""
    _find(call)["locations"] = [place for name, place in call.args.items() if name.isdecimal()]
    return list(_find(call)["locations"])


@routes.on("GET", "/{id}/methods")
def list_methods(call: RestRequest) -> list[Json]:
    return [_method_shape(method) for method in _find(call)["methods"]]


@routes.on("POST", "/{id}/methods", {"method_id": STRING | {"required": True}, "enabled": BOOLEAN})
def add_method(call: RestRequest) -> Json:
    if call.args["method_id"] not in _METHODS:
        raise RestError(500, "woocommerce_rest_shipping_zone_not_created", "Resource cannot be created.")
    method = {name: call.args[name] for name in call.args.keys() & {"method_id", "enabled", "settings"}}
    _find(call)["methods"].append(method)
    return _method_shape(method)
