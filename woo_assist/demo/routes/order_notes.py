"""An order's notes: the system's and people's together, unpaged, with no way to edit one."""

from woo_assist.demo.rest.auth import ADMIN
from woo_assist.demo.rest.dates import date_fields
from woo_assist.demo.rest.params import BOOLEAN, STRING, one_of
from woo_assist.demo.rest.replies import created, links, require_force
from woo_assist.demo.rest.routing import RestReply, RestRequest, Routes
from woo_assist.demo.routes.orders import find_order
from woo_assist.demo.shop import lifecycle
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.records import Json, StoredNote, StoredOrder
from woo_assist.demo.shop.state import SYSTEM_AUTHOR
from woo_assist.demo.shop.text import filter_html

routes = Routes("/wc/v3/orders/{id}/notes")


def _order(call: RestRequest) -> StoredOrder:
    return find_order(call, "woocommerce_rest_order_invalid_id", "Invalid order ID.")


def _note(call: RestRequest) -> StoredNote:
    for note in _order(call).notes:
        if note.id == call.args["note_id"]:
            return note
    raise RestError(404, "woocommerce_rest_invalid_id", "Invalid resource ID.")


def note_shape(call: RestRequest, note: StoredNote) -> Json:
    return {
        "id": note.id,
        "author": note.author,
        **date_fields(call.shop, created=note.created),
        "note": note.text,
        "customer_note": note.to_customer,
        **links(call, f"orders/{call.args['id']}/notes", note.id),
    }


@routes.on("GET", args={"type": one_of("any", "customer", "internal", default="any")})
def list_notes(call: RestRequest) -> list[Json]:
    """Newest first by the second. Within one second a real store's order varies; here it is oldest first."""
    notes = sorted(find_order(call, message="Invalid order ID.").notes, key=lambda note: note.created, reverse=True)
    wanted = call.args["type"]
    return [
        note_shape(call, note) for note in notes if wanted in ("any", "customer" if note.to_customer else "internal")
    ]


@routes.on("POST", args={"note": STRING | {"required": True}, "customer_note": BOOLEAN, "added_by_user": BOOLEAN})
def create_note(call: RestRequest) -> RestReply:
    note = lifecycle.add_note(
        call.shop,
        _order(call),
        filter_html(call.args["note"]),
        author=ADMIN if call.args.get("added_by_user") else SYSTEM_AUTHOR,
        to_customer=call.args.get("customer_note", False),
    )
    return created(note_shape(call, note))


@routes.on("GET", "/{note_id}")
def get_note(call: RestRequest) -> Json:
    return note_shape(call, _note(call))


@routes.on("DELETE", "/{note_id}", {"force": BOOLEAN})
def delete_note(call: RestRequest) -> Json:
    require_force(call, "Webhooks")  # WooCommerce's own slip of the pen.
    note = _note(call)
    _order(call).notes.remove(note)
    return note_shape(call, note)
