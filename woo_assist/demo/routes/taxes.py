"""Tax rates, by country and state."""

from woo_assist.demo.rest.params import BOOLEAN, INTEGER, STRING
from woo_assist.demo.rest.replies import PAGING, created, links, page_of, require_force
from woo_assist.demo.rest.routing import EDIT, RestReply, RestRequest, Routes
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.records import Json, StoredTaxRate
from woo_assist.demo.shop.text import as_decimal

routes = Routes("/wc/v3/taxes")
_FIELDS = {"country": STRING, "state": STRING, "rate": STRING, "name": STRING, "priority": INTEGER, "shipping": BOOLEAN}


def _find(call: RestRequest) -> StoredTaxRate:
    if call.args["id"] not in call.shop.tax_rates:
        raise RestError(404, "woocommerce_rest_invalid_id", "Invalid resource ID.")
    return call.shop.tax_rates[call.args["id"]]


def _shape(call: RestRequest, rate: StoredTaxRate) -> Json:
    unused = {"postcode": "", "city": "", "compound": False, "order": 0, "class": "standard"}
    return vars(rate) | {"rate": f"{rate.rate:.4f}"} | unused | links(call, "taxes", rate.id)


def _write(call: RestRequest, rate: StoredTaxRate) -> Json:
    for name in _FIELDS.keys() & call.args.keys():
        setattr(rate, name, as_decimal(call.args[name]) if name == "rate" else call.args[name])
    rate.country, rate.state = rate.country.upper(), rate.state.upper()
    call.shop.tax_rates[rate.id] = rate
    return _shape(call, rate)


@routes.on("GET", args=PAGING)
def list_rates(call: RestRequest) -> RestReply:
    return page_of(call, list(call.shop.tax_rates.values()), _shape)


@routes.on("POST", args=_FIELDS)
def create_rate(call: RestRequest) -> RestReply:
    return created(_write(call, StoredTaxRate(id=call.shop.next_id("tax"))))


@routes.on("GET", "/{id}")
def get_rate(call: RestRequest) -> Json:
    return _shape(call, _find(call))


@routes.on(EDIT, "/{id}", _FIELDS)
def update_rate(call: RestRequest) -> Json:
    return _write(call, _find(call))


@routes.on("DELETE", "/{id}", {"force": BOOLEAN})
def delete_rate(call: RestRequest) -> Json:
    require_force(call, "Taxes")
    return _shape(call, call.shop.tax_rates.pop(_find(call).id))
