"""The tools that propose changes to products and variations."""

from typing import Annotated

from pydantic import AfterValidator, Field

from woo_assist.agent.plan import Plan
from woo_assist.agent.tools import ToolError
from woo_assist.tools.arguments import MAX_BULK_RECORDS
from woo_assist.tools.context import ToolContext
from woo_assist.tools.definition import WriteDefinition
from woo_assist.tools.phrases import counted
from woo_assist.tools.products.choices import Status, VariationStatus
from woo_assist.tools.products.draft import ProductDraft
from woo_assist.tools.products.edit import PriceAndStock
from woo_assist.tools.products.lookup import ProductId, find_parent, find_product, no_such_product, no_such_variation
from woo_assist.tools.products.planning import bulk_plan, draft_for, plan_name, plan_sku, require_named, single_plan
from woo_assist.tools.products.wording import link_to, title_of
from woo_assist.woo.products import Product, fetch_products, fetch_variations, only


def _distinct(ids: list[int]) -> list[int]:
    distinct = list(dict.fromkeys(ids))
    if len(distinct) > MAX_BULK_RECORDS:
        raise ValueError(f"at most {MAX_BULK_RECORDS} records can be changed at once, and these are {len(distinct)}")
    return distinct


_Ids = Annotated[list[ProductId], AfterValidator(_distinct)]


class ProductsUpdate(PriceAndStock, WriteDefinition):
    """Propose a change to one product. A variable product's prices are on its variations."""

    tool = "products_update"
    title = "Changes to one product"

    id: ProductId
    name: str | None = Field(None, max_length=500)
    status: Status | None = None

    def doing(self) -> str:
        return f"Preparing a change to product {self.id}"

    async def plan(self, context: ToolContext) -> Plan:
        # A variation's id can mean nothing else, so its change is planned as the variation tool would plan it.
        item = await find_product(self.id, context)
        require_named(item, context)
        draft = await draft_for(item, self, context, self.status)
        if self.name:
            plan_name(draft, self.name)
        return single_plan(draft)


class ProductsBulkUpdate(PriceAndStock, WriteDefinition):
    """Propose one change to up to 100 products."""

    tool = "products_bulk_update"
    title = "Changes to several products"

    ids: _Ids
    status: Status | None = None

    def doing(self) -> str:
        return f"Preparing a change to {counted(len(self.ids), 'product')}"

    async def plan(self, context: ToolContext) -> Plan:
        found = await fetch_products(context.reader, self.ids)
        for item in found.values():
            require_named(item, context)
        outcomes = [await self._outcome(id, found.get(id), context) for id in self.ids]
        return bulk_plan(self.tool, outcomes, "product")

    async def _outcome(self, id: int, item: Product | None, context: ToolContext) -> ProductDraft | ToolError:
        if item is None:
            return no_such_product(id)
        if item.is_variation:
            return ToolError(f"{title_of(item)} is a variation of product {item.parent_id}; change it as a variation.")
        return await _attempt(item, self, context, self.status)


class ProductVariationsUpdate(PriceAndStock, WriteDefinition):
    """Propose a change to one variation."""

    tool = "product_variations_update"
    title = "Changes to one variation"

    product_id: ProductId
    id: ProductId
    sku: str | None = Field(None, max_length=100)
    status: VariationStatus | None = None

    def doing(self) -> str:
        return f"Preparing a change to variation {self.id}"

    async def plan(self, context: ToolContext) -> Plan:
        parent = await _writable_parent(self.product_id, context)
        found, _ = await fetch_variations(context.reader, parent, only([self.id]))
        if not found:
            raise no_such_variation(parent, self.id)
        _require_variation_named(found[0], parent, context)
        draft = await draft_for(found[0], self, context, self.status)
        if self.sku:
            await plan_sku(draft, self.sku, parent)
        return single_plan(draft)


class ProductVariationsBulkUpdate(PriceAndStock, WriteDefinition):
    """Propose one change to several variations of a product."""

    tool = "product_variations_bulk_update"
    title = "Changes to several variations"

    product_id: ProductId
    ids: _Ids | None = Field(None, description="Default: all")

    def doing(self) -> str:
        return f"Preparing a change to the variations of product {self.product_id}"

    async def plan(self, context: ToolContext) -> Plan:
        parent = await _writable_parent(self.product_id, context)
        variations = await (self._chosen(self.ids, parent, context) if self.ids else self._all(parent, context))
        found = {variation.id: variation for variation in variations}
        outcomes = [
            await _attempt(found[id], self, context) if id in found else no_such_variation(parent, id)
            for id in self.ids or found
        ]
        return bulk_plan(self.tool, outcomes, "variation", parent.name)

    @staticmethod
    async def _chosen(ids: list[int], parent: Product, context: ToolContext) -> list[Product]:
        variations, _ = await fetch_variations(context.reader, parent, only(ids))
        for variation in variations:
            _require_variation_named(variation, parent, context)
        return variations

    @staticmethod
    async def _all(parent: Product, context: ToolContext) -> list[Product]:
        require_named(parent, context)
        variations, total = await fetch_variations(context.reader, parent, {"per_page": MAX_BULK_RECORDS})
        if not 0 < total <= MAX_BULK_RECORDS:
            raise ToolError(
                f"{title_of(parent)} has {total} variations, and 1 to {MAX_BULK_RECORDS} can be changed at once.",
                link=link_to(parent, context),
            )
        return variations


async def _writable_parent(id: int, context: ToolContext) -> Product:
    parent = await find_parent(id, context)
    if parent.status == "trash":
        raise ToolError(
            f"{title_of(parent)} is in the trash. Restore it in wp-admin first.", link=link_to(parent, context)
        )
    return parent


def _require_variation_named(variation: Product, parent: Product, context: ToolContext) -> None:
    # A variation with no SKU of its own shows its parent's, which does not single it out.
    require_named(variation.model_copy(update={"sku": ""}) if variation.sku == parent.sku else variation, context)


async def _attempt(
    item: Product, edit: PriceAndStock, context: ToolContext, status: str | None = None
) -> ProductDraft | ToolError:
    try:
        return await draft_for(item, edit, context, status)
    except ToolError as error:
        return error
