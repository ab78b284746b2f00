"""Finding the product or variation that a call names, and keeping what was read for the cards."""

from collections.abc import Iterable

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.folding import fold
from woo_assist.lookup.context import MAX_PER_PAGE, ToolContext
from woo_assist.lookup.matching import Words
from woo_assist.lookup.product_text import reference_of, title_of
from woo_assist.values import Reference
from woo_assist.woo.products import PRODUCTS, Category, Product, fetch_products, fetch_variations
from woo_assist.woo.reader import PAGE

_MAX_CATEGORIES = 2000


def no_such_product(id: object) -> ToolError:
    return ToolError(f"There is no product with the id {id}.", Failure.NOT_FOUND)


def no_such_variation(parent: Product, id: int) -> ToolError:
    return ToolError(f"{title_of(parent)} has no variation with the id {id}.", Failure.NOT_FOUND)


def remember(items: Iterable[Product], context: ToolContext) -> tuple[Reference, ...]:
    found = {reference_of(item): item for item in items}
    context.fetched.update(found)
    return tuple(found)


def parents_of(items: Iterable[Product]) -> tuple[Reference, ...]:
    return tuple(dict.fromkeys(Reference("product", str(item.parent_id)) for item in items if item.is_variation))


async def find_product(id: int, context: ToolContext) -> Product:
    """The id may turn out to be a variation's."""
    found = await fetch_products(context.reader, [id])
    if id not in found:
        raise no_such_product(id)
    return found[id]


async def find_categories(name: str, context: ToolContext) -> list[Category]:
    """Two parents may each have one of that name. The store itself adds those below them."""
    categories: list[Category] = []
    while len(categories) % PAGE == 0 and len(categories) < _MAX_CATEGORIES:
        paging = {"per_page": PAGE, "page": len(categories) // PAGE + 1}
        if not (page := await context.reader.rows(Category, f"{PRODUCTS}/categories", paging)):
            break
        categories += page
    words = Words(name)
    close = [each for each in categories if words.matches(each.name) or words.is_near(each.name)]
    meant = [each for each in close if fold(each.name) == fold(name)] or close
    if len({each.name for each in meant}) == 1:
        return meant
    names = ", ".join(list(dict.fromkeys(each.name for each in meant or categories))[:40])
    problem = f"“{name}” could be several categories:" if meant else f"There is no category “{name}”. The store has:"
    raise ToolError(f"{problem} {names}.", Failure.BAD_ARGUMENTS if meant else Failure.NOT_FOUND)


async def find_parent(id: int, context: ToolContext) -> Product:
    """The variation routes answer an empty list for any id at all, so the product is read first."""
    product = await find_product(id, context)
    if product.is_variation:
        raise ToolError(
            f"{id} is the variation {title_of(product)}. Its product has the id {product.parent_id}.",
            Failure.BAD_ARGUMENTS,
        )
    if not product.is_variable:
        raise ToolError(f"{title_of(product)} has no variations: it is a {product.type} product.")
    return product


async def first_variations(product: Product, context: ToolContext) -> list[Product]:
    if not product.is_variable:
        return []
    variations, _ = await fetch_variations(context.reader, product, {"per_page": MAX_PER_PAGE})
    remember(variations, context)
    return variations
