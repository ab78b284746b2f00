"""Payment gateways."""

from woo_assist.demo.rest.routing import RestRequest, Routes
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.gateways import GATEWAYS
from woo_assist.demo.shop.records import Json

routes = Routes("/wc/v3/payment_gateways")


def _shape(id_: str) -> Json:
    title, supports = GATEWAYS[id_].title, GATEWAYS[id_].supports
    return {"id": id_, "title": title, "method_title": title, "enabled": True, "method_supports": list(supports)}


@routes.on("GET")
def list_gateways(call: RestRequest) -> list[Json]:
    return [_shape(id_) for id_ in GATEWAYS]


@routes.on("GET", "/<id>")
def get_gateway(call: RestRequest) -> Json:
    if call.args["id"] not in GATEWAYS:
        raise RestError(404, "woocommerce_rest_payment_gateway_invalid", "Resource does not exist.")
    return _shape(call.args["id"])
