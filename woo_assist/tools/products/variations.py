"""`product_variations_list`."""

from woo_assist.agent.tools import ToolResult
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.product_text import rows_of, title_of
from woo_assist.lookup.products import find_parent, remember
from woo_assist.phrases import page_sentence
from woo_assist.tools.arguments import PageNumber, PerPage
from woo_assist.tools.definition import ReadDefinition
from woo_assist.tools.products.arguments import ProductId
from woo_assist.woo.products import fetch_variations


class ProductVariationsList(ReadDefinition):
    """A variable product's variations (sizes, colours), with price and stock."""

    tool = "product_variations_list"
    title = "Product variations"

    product_id: ProductId
    page: PageNumber = 1
    per_page: PerPage = 20

    def doing(self) -> str:
        return f"Listing the variations of product {self.product_id}"

    async def run(self, context: ToolContext) -> ToolResult:
        parent = await find_parent(self.product_id, context)
        items, total = await fetch_variations(context.reader, parent, {"page": self.page, "per_page": self.per_page})
        return ToolResult(
            {"total": total, "page": self.page, "filters": {"product_id": parent.id}}
            | rows_of("variations", items, context),
            page_sentence("variation", f"of {title_of(parent)}", total, self.page, self.per_page),
            empty=not items,
            references=remember(items, context),
            related=remember([parent], context),
        )
