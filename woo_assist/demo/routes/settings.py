"""WooCommerce's settings, by group and by option."""

from dataclasses import replace

from woo_assist.demo.rest.replies import links
from woo_assist.demo.rest.routing import EDIT, RestRequest, Routes
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.records import Json
from woo_assist.demo.shop.sales import import_orders
from woo_assist.demo.shop.text import as_int, as_text

routes = Routes("/wc/v3/settings")


def _group(call: RestRequest) -> Json:
    if call.args["group"] not in call.shop.settings:
        raise RestError(404, "rest_setting_setting_group_invalid", "Invalid setting group.")
    return call.shop.settings[call.args["group"]]


def _shape(call: RestRequest, name: str) -> Json:
    if name not in _group(call):
        raise RestError(404, "rest_setting_setting_invalid", "Invalid setting.")
    return {"id": name, "value": _group(call)[name], **links(call, f"settings/{call.args['group']}", name)}


@routes.on("GET")
def list_groups(call: RestRequest) -> list[Json]:
    return [{"id": name} for name in call.shop.settings]


@routes.on("GET", "/<group>")
def list_options(call: RestRequest) -> list[Json]:
    return [_shape(call, name) for name in _group(call)]


@routes.on("GET", "/<group>/<id>")
def get_option(call: RestRequest) -> Json:
    return _shape(call, call.args["id"])


@routes.on(EDIT, "/<group>/batch")
def update_options(call: RestRequest) -> Json:
    changes = call.args.get("update", [])
    return {"update": [update_option(replace(call, args=call.args | change)) for change in changes]}


@routes.on(EDIT, "/<group>/<id>")
def update_option(call: RestRequest) -> Json:
    name, value = call.args.get("id", ""), call.args.get("value")
    present = _shape(call, name)["value"]
    if present in ("yes", "no") and value not in ("yes", "no"):
        raise RestError(400, "rest_setting_value_invalid", "An invalid setting value was passed.")
    if name == "woocommerce_price_num_decimals":
        value = abs(as_int(value))
    _group(call)[name] = value if isinstance(present, list) else as_text(value)
    if name == "woocommerce_analytics_scheduled_import":
        import_orders(call.shop)
    return _shape(call, name)
