"""The store's published pages that state its policies."""

import re
from urllib.parse import unquote

from pydantic import RootModel

from woo_assist.woo.connection import Params
from woo_assist.woo.options import fetch_option
from woo_assist.woo.reader import PAGE, StoreReader, fields_of, parse
from woo_assist.woo.records import Markup, Record
from woo_assist.woo.store_time import GmtTime

_PAGES = "wp/v2/pages"
_MOST_LISTED = 1000
# WooCommerce records which page holds the terms, and no other.
_POLICY_WORD = re.compile(
    r"\b(?:returns?|refunds?|exchanges?|shipping|delivery|terms|conditions|warranty|guarantee|cancellations?|faqs?|agb"
    r"|cgv|resi|reso|termini|termos|términos)\b|widerruf|rückgabe|versand|lieferung|geschäftsbedingungen|retour|livraison"
    r"|rembours|garant|devolu|reembolso|env[ií]o|entrega|condiciones|spedizion|rimbors|condizioni|verzend|bezorg"
    r"|voorwaarden|zwrot|dostaw|regulamin|köpvillkor|leverans|返品|配送|規約",
    re.IGNORECASE,
)


class _Rendered(Record):
    rendered: str = ""


class _Title(Record):
    rendered: Markup = ""


class _ListedPage(Record):
    id: int
    slug: str
    title: _Title


class PublishedPage(_ListedPage):
    modified_gmt: GmtTime
    content: _Rendered
    """Empty for a page behind a password."""


async def policy_pages(reader: StoreReader) -> list[PublishedPage]:
    """Read as a visitor: a REST key is refused here, and only what visitors can read is a policy."""
    terms = await fetch_option(reader, "advanced", "woocommerce_terms_page_id")
    listed: list[_ListedPage] = []
    for page in range(1, _MOST_LISTED // PAGE + 1):
        query: Params = {"_fields": "id,slug,title", "per_page": PAGE, "page": page, "orderby": "id", "order": "asc"}
        reply = await reader.get(_PAGES, query, anonymous=True)
        listed += parse(RootModel[list[_ListedPage]], reply.data).root
        if page >= (reply.pages or 1):
            break
    ids = [
        str(page.id)
        for page in listed
        if str(page.id) == terms or _POLICY_WORD.search(f"{page.title.rendered} {unquote(page.slug).replace('_', ' ')}")
    ]
    if not ids:
        return []
    query = {"_fields": fields_of(PublishedPage), "per_page": PAGE, "include": ",".join(ids[:PAGE])}
    return parse(RootModel[list[PublishedPage]], (await reader.get(_PAGES, query, anonymous=True)).data).root
