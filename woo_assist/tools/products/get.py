"""`products_get`."""

from textwrap import shorten

from woo_assist.agent.tools import ToolResult
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.product_text import row_of, sentence_of
from woo_assist.lookup.products import first_variations, no_such_product, parents_of, remember
from woo_assist.tools.definition import ReadDefinition
from woo_assist.tools.products.arguments import ProductId
from woo_assist.woo.products import PRODUCTS, ProductDetails
from woo_assist.woo.records import plain

_DESCRIPTION_LENGTH = 600


class ProductsGet(ReadDefinition):
    """One product in full, with its description and variations."""

    tool = "products_get"
    title = "Product details"

    id: ProductId

    def doing(self) -> str:
        return f"Looking up product {self.id}"

    async def run(self, context: ToolContext) -> ToolResult:
        product = await context.reader.one(ProductDetails, f"{PRODUCTS}/{self.id}")
        if product is None:
            raise no_such_product(self.id)
        variations = await first_variations(product, context)
        description = plain(f"{product.short_description} {product.description}")
        details = {
            "currency": context.store.currency.code,
            "backorders_allowed": product.backorders != "no",
            "categories": [category.name for category in product.categories],
            "units_sold_ever": None if product.is_variation else product.total_sales,
            "description": shorten(description, _DESCRIPTION_LENGTH, placeholder=" …"),
            "variations": [row_of(variation, context) for variation in variations],
        }
        return ToolResult(
            row_of(product, context) | {name: value for name, value in details.items() if value not in (None, "", [])},
            sentence_of(product, context, variations),
            references=remember([product], context),
            related=remember(variations, context) + parents_of([product]),
        )
