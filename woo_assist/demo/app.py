"""The demo store's web application: WordPress's REST dispatch, and a page for every other address."""

import json
from collections.abc import Sequence
from dataclasses import replace
from html import escape

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route as StarletteRoute

from woo_assist.demo.rest import auth, params
from woo_assist.demo.rest.replies import only_fields
from woo_assist.demo.rest.routing import RestReply, RestRequest, Route, find_route
from woo_assist.demo.routes import all_routes
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.records import Json
from woo_assist.demo.shop.state import Shop
from woo_assist.demo.storage import ShopFile

_PAGE = """<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="color-scheme" content="light dark"><title>{title}</title>
<body style="font: 17px/1.5 system-ui, sans-serif; max-width: 36em; margin: 15vh auto; padding: 0 1em">
<h1>{title}</h1><p>This is the demo store. Its customers and orders are invented, and it has no screens of its own.</p>
<p>A real store would open {screen} here: <code>{address}</code></p></body></html>"""


def build_app(shop_file: ShopFile) -> Starlette:
    routes = all_routes()

    async def answer(request: Request) -> Response:
        path = "/" + request.path_params["path"]
        query = params.parse_query(request.query_params.multi_items())
        if "rest_route" not in query and not f"{path}/".startswith("/wp-json/"):
            return _page(shop_file, path, request.url.query)
        try:
            reply = _dispatch(routes, shop_file, request, path, query, await request.body())
        except RestError as refusal:
            reply = RestReply(refusal.body, refusal.status)
        return JSONResponse(reply.body, reply.status, reply.headers, "application/json; charset=UTF-8")

    methods = ["GET", "POST", "PUT", "PATCH", "DELETE"]
    return Starlette(routes=[StarletteRoute("/{path:path}", answer, methods=methods)])


def _dispatch(
    routes: Sequence[Route], shop_file: ShopFile, request: Request, path: str, query: Json, body: bytes
) -> RestReply:
    """In WordPress's order: credentials, route, arguments, permission, and only then the work."""
    method = "GET" if request.method == "HEAD" else request.method
    credential = auth.authenticate(request.headers.get("authorization", ""), query, path, method)
    address = str(query.get("rest_route", path.removeprefix("/wp-json"))).rstrip("/")
    home = f"{request.url.scheme}://{request.url.netloc}{request.scope.get('root_path', '')}"

    def run(shop: Shop) -> RestReply:
        try:
            result = route.handler(RestRequest(shop, method, args | ids, home, request.url, request.headers))
        except RestError as refusal:
            # WordPress rolls nothing back, so what a handler changed before it refused is saved.
            return RestReply(refusal.body, refusal.status)
        reply = result if isinstance(result, RestReply) else RestReply(result)
        return replace(reply, body=only_fields(reply.body, params.as_list(query.get("_fields", ""))))

    with shop_file.reading() as shop:
        is_off = address.startswith("/wc-analytics") and not shop.has_analytics
        present = (route for route in routes if route.needs is None or route.needs in shop.extensions)
        route, ids = find_route(() if is_off else present, method, address)
        args = params.validate_args(query | _json_body(request, body), route.args)
        auth.authorize(credential, route, method)
        if method == "GET":
            return run(shop)
    with shop_file.writing() as shop:
        return run(shop)


def _json_body(request: Request, body: bytes) -> Json:
    if not body or "json" not in request.headers.get("content-type", ""):
        return {}
    try:
        parsed = json.loads(body)
    except ValueError:
        raise RestError(
            400, "rest_invalid_json", "Invalid JSON body passed.", json_error_code=4, json_error_message="Syntax error"
        ) from None
    if isinstance(parsed, list):
        return {str(position): each for position, each in enumerate(parsed)}
    return parsed if isinstance(parsed, dict) else {}


def _page(shop_file: ShopFile, path: str, query: str) -> Response:
    with shop_file.reading() as shop:
        title = escape(shop.site["title"])
    screen = "this screen of its WordPress admin" if path.startswith("/wp-admin") else "this page of its shop"
    return HTMLResponse(_PAGE.format(title=title, screen=screen, address=escape(f"{path}?{query}".rstrip("?"))))
