"""WordPress's pages. Visitors read the published ones."""

from html import escape

from woo_assist.demo.rest.params import STRING, one_of
from woo_assist.demo.rest.replies import LISTING, page_of, select
from woo_assist.demo.rest.routing import EDIT, RestReply, RestRequest, Routes
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.records import Json, StoredPage

routes = Routes("/wp/v2/pages")
_FIELDS = {"title": STRING, "content": STRING, "slug": STRING, "status": one_of("publish", "draft")}


def _shape(call: RestRequest, page: StoredPage) -> Json:
    return {
        "id": page.id,
        "modified_gmt": f"{page.modified:%Y-%m-%dT%H:%M:%S}",
        "slug": page.slug,
        "status": page.status,
        "link": f"{call.home}/{page.slug}/",
        "title": {"rendered": escape(page.title, quote=False).replace("&amp;", "&#038;")},
        "content": {"rendered": page.content, "protected": False},
    }


@routes.on("GET", "", LISTING, access="public")
def list_pages(call: RestRequest) -> RestReply:
    return page_of(call, select(call, (page for page in call.shop.pages.values() if page.status == "publish")), _shape)


@routes.on("POST", "", _FIELDS, access="wordpress")
def create_page(call: RestRequest) -> RestReply:
    shop = call.shop
    page = StoredPage(id=shop.next_id("post"), created=shop.now, modified=shop.now)
    shop.pages[page.id] = page
    return RestReply(_write(call, page), 201)


@routes.on(EDIT, "/{id}", _FIELDS, access="wordpress")
def update_page(call: RestRequest) -> Json:
    if call.args["id"] not in call.shop.pages:
        raise RestError(404, "rest_post_invalid_id", "Invalid post ID.")
    return _write(call, call.shop.pages[call.args["id"]])


def _write(call: RestRequest, page: StoredPage) -> Json:
    for name in _FIELDS.keys() & call.args.keys():
        setattr(page, name, call.args[name])
    page.modified = call.shop.now
    return _shape(call, page)
