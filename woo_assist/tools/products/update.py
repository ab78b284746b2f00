"""The write that changes products and variations, as four tools: for one or several of each."""

import html
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.cards.base import Card
from woo_assist.cards.forms import Form, FormField
from woo_assist.cards.product import ItemCard
from woo_assist.clock import Clock
from woo_assist.lookup.as_if import product_as_if
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.product_text import link_to, reference_of, row_of, status_text, title_of
from woo_assist.lookup.products import (
    find_parent,
    find_product,
    first_variations,
    no_such_product,
    no_such_variation,
    remember,
)
from woo_assist.phrases import counted
from woo_assist.settings.tuning import WriteRule
from woo_assist.shop.effects.products import OrdersKeepOldName, ShopHidesIt, ShopShowsIt
from woo_assist.shop.plan import Call, Change, Plan, RecordPlan, Value, Values, text_value
from woo_assist.tools.arguments import MAX_BULK_RECORDS
from woo_assist.tools.commands import WrongUse, present, propose, required
from woo_assist.tools.definition import Command, Script
from woo_assist.tools.operations import FieldUpdate, Receipt, Verdict, judge_changes
from woo_assist.tools.products.arguments import (
    STATUSES,
    VARIATION_STATUSES,
    PriceAndStock,
    ProductId,
    Status,
    VariationStatus,
)
from woo_assist.tools.products.draft import OPERATION, ProductDraft, values_of
from woo_assist.tools.products.listing import ProductsList
from woo_assist.tools.products.pricing import plan_prices
from woo_assist.tools.products.stock import plan_stock
from woo_assist.values import JsonObject, Reference
from woo_assist.woo.money import shortest
from woo_assist.woo.products import Product, fetch_by_sku, fetch_products, fetch_variations, only
from woo_assist.woo.reader import fields_of, parse

# WordPress strips "<12oz>" as a tag and drops backslashes.
_MANGLED = re.compile(r"[<>\\]")
_MAX_NAMED = 10

_STOCK_COMMAND = re.compile(r"(.+?)(?: to| =)? (\+ ?|[-−]|)(\d{1,9})")
_PRICE_COMMAND = re.compile(r"(.+?)(?: to| =)? ((?:[^\w\s.,-] ?)?[.,]?\d[\d.,]*(?: ?[^\w\s.,%-]| ?[A-Z]{3})?)")


class ProductUpdate(FieldUpdate):
    fields = fields_of(Product)

    def values(self, data: Any, context: ToolContext) -> Values:
        return values_of(parse(Product, data), context)

    def is_safe_to_repeat(self, record: RecordPlan) -> bool:
        return "inventory_delta" not in record.payload

    def judge(self, record: RecordPlan, before: Values, receipt: Receipt | None, after: Values | None) -> Verdict:
        stock = [change for change in record.changes if change.field == "stock_quantity"]
        others = [change for change in record.changes if change not in stock]
        if after is None or not stock:
            return judge_changes(record.changes, after, receipt)
        count = _judge_stock(stock[0], record.payload.get("inventory_delta"), before, receipt, after)
        if not others:
            return count
        rest = judge_changes(others, after, receipt)
        written = rest.written if rest.written is not None else tuple(change.field for change in others)
        return Verdict(
            count.state if count.state in (rest.state, "unknown") else "partly_applied",
            f"{rest.detail} {count.detail}".strip(),
            written + (("stock_quantity",) if count.state == "applied" else ()),
            rest.moved | count.moved,
        )


def _judge_stock(change: Change, delta: int | None, before: Values, receipt: Receipt | None, after: Values) -> Verdict:
    """Sales move the stock too, so the store's reply and the read-back are weighed against each other."""
    was, now = before[change.field], after[change.field]
    if delta is None and now.raw == change.after.raw:
        return Verdict("applied")
    if receipt is None and delta is not None:
        if now == was:
            return Verdict("failed", f"Stock is still {now.text}, though sales could hide a change.")
        why = "That cannot prove whether this change arrived, since sales and returns move the same number."
        is_that_way = (_count(now) - _count(was)) * delta > 0
        return Verdict("unknown" if is_that_way else "failed", f"Stock was {was.text} and is now {now.text}. {why}")
    replied = receipt.values[change.field] if receipt else was
    if delta is None and replied.raw != change.after.raw:
        return Verdict("failed", f"Stock is {now.text}, not {change.after.text}.")
    if replied.raw is None or replied == was:
        return Verdict("failed", f"The store answered that the stock is {replied.text}, so it did not change.")
    if abs(_count(now) - _count(was)) < abs(_count(now) - _count(replied)):
        return Verdict(
            "unknown", f"Stock was {was.text}. The store answered that it is {replied.text}, but now shows {now.text}."
        )
    if delta is None or _count(replied) == _count(was) + delta:
        detail = f"Stock went from {was.text} to {replied.text}."
    else:
        detail = f"Stock was {was.text} just before and {replied.text} after {delta:+}, so something else moved it too."
    return Verdict(
        "applied", detail, moved={} if now == replied else {"Stock": f"Stock has since moved to {now.text}."}
    )


def _count(stock: Value) -> float:
    return stock.raw if isinstance(stock.raw, int | float) else 0


def _distinct(ids: list[int]) -> list[int]:
    distinct = list(dict.fromkeys(ids))
    if len(distinct) > MAX_BULK_RECORDS:
        raise ValueError(f"at most {MAX_BULK_RECORDS} records can be changed at once, and these are {len(distinct)}")
    return distinct


_Ids = Annotated[list[ProductId], AfterValidator(_distinct)]


class _ProductWrite(PriceAndStock):
    default_rule = WriteRule.REVIEW
    operations = {OPERATION: ProductUpdate()}
    graded = {"product": ("name", "sku", "status", "regular_price", "sale_price", "stock_quantity", "stock_status")}

    @classmethod
    def commands(cls) -> list[Command]:
        return []  # Those of `ProductsUpdate` take a variation's SKU too, and no command names several SKUs.

    @classmethod
    def forms(cls, card: Card) -> list[Form]:
        """Each tool for one record has the forms of that kind of record. A card is never several."""
        if not isinstance(card, ItemCard) or (target := _call_for(card.reference, {})).tool != cls.tool:
            return []
        return [form for form in (_price_form(card, target), _stock_form(card, target)) if form]


class ProductsUpdate(_ProductWrite):
    """Propose a change to one product. A variable product's prices are on its variations."""

    tool = "products_update"
    title = "Changes to one product"

    id: ProductId
    name: str | None = Field(None, max_length=500)
    status: Status | None = None

    @classmethod
    def commands(cls) -> list[Command]:
        return [
            Command(
                "/stock",
                "/stock SKU 12 or +5",
                "Propose a stock level, or a change to it",
                _stock_command,
                ("restock",),
            ),
            Command("/price", "/price SKU 19.99", "Propose a regular price", _price_command, ("cost",)),
        ]

    def doing(self) -> str:
        return f"Preparing a change to product {self.id}"

    async def plan(self, context: ToolContext) -> Plan:
        # A variation's id can mean nothing else, so its change is planned as the variation tool would plan it.
        item = await find_product(self.id, context)
        _require_named(item, self, context)
        draft = await _draft_for(item, self, context, self.status)
        if self.name:
            _plan_name(draft, self.name)
        return _single_plan(draft, self)


class ProductsBulkUpdate(_ProductWrite):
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
            _require_named(item, self, context)
        outcomes = [await self._outcome(id, found.get(id), context) for id in self.ids]
        return _bulk_plan(self, outcomes, "product")

    async def _outcome(self, id: int, item: Product | None, context: ToolContext) -> ProductDraft | ToolError:
        if item is None:
            return no_such_product(id)
        if item.is_variation:
            return ToolError(f"{title_of(item)} is a variation of product {item.parent_id}; change it as a variation.")
        return await _attempt(item, self, context, self.status)


class ProductVariationsUpdate(_ProductWrite):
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
        _require_variation_named(found[0], parent, self, context)
        draft = await _draft_for(found[0], self, context, self.status)
        if self.sku:
            await _plan_sku(draft, self.sku, parent)
        return _single_plan(draft, self)


class ProductVariationsBulkUpdate(_ProductWrite):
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
        return _bulk_plan(self, outcomes, "variation", parent.name)

    async def _chosen(self, ids: list[int], parent: Product, context: ToolContext) -> list[Product]:
        variations, _ = await fetch_variations(context.reader, parent, only(ids))
        for variation in variations:
            _require_variation_named(variation, parent, self, context)
        return variations

    async def _all(self, parent: Product, context: ToolContext) -> list[Product]:
        _require_named(parent, self, context)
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


def _require_variation_named(variation: Product, parent: Product, edit: PriceAndStock, context: ToolContext) -> None:
    # A variation with no SKU of its own shows its parent's, which does not single it out.
    _require_named(
        variation.model_copy(update={"sku": ""}) if variation.sku == parent.sku else variation, edit, context
    )


async def _attempt(
    item: Product, edit: PriceAndStock, context: ToolContext, status: str | None = None
) -> ProductDraft | ToolError:
    try:
        return await _draft_for(item, edit, context, status)
    except ToolError as error:
        return error


def _require_named(item: Product, edit: PriceAndStock, context: ToolContext) -> None:
    # The message gives only the id, or a model that made one up would learn a name to go with it.
    entity = f"{'variation' if item.is_variation else 'product'} {item.id}"
    given = edit.regular_price, edit.sale_price, edit.discount_percent, edit.stock_quantity, edit.stock_change
    amounts = [shortest(abs(Decimal(amount))) for amount in given if amount]
    context.require_known(reference_of(item), entity, str(item.id), item.sku, item.full_name, amounts=amounts)


async def _draft_for(
    item: Product, edit: PriceAndStock, context: ToolContext, status: str | None = None
) -> ProductDraft:
    item = product_as_if(item, context)
    draft = ProductDraft(item, context)
    if item.status == "trash":
        raise draft.refusal(f"{draft.name} is in the trash. Restore it in wp-admin first.")
    if status:
        _plan_status(draft, status)
    if item.is_variable:
        await _refuse_what_variations_hold(item, edit, context)
    if item.has_own_price and edit.sets_price:
        plan_prices(draft, edit)
    elif _names_a_price(edit):
        raise draft.refusal(f"{draft.name} is a group of products, each with its own price. Change those instead.")
    if edit.sets_quantity or edit.stock_status:
        await plan_stock(draft, edit)
    return draft


def _plan_name(draft: ProductDraft, typed: str) -> None:
    name = " ".join(html.unescape(typed).split())
    if draft.item.is_variation:
        raise draft.refusal(f"{draft.name} is a variation, and takes its name from its product.")
    if draft.differs("name", text_value(name)):
        _refuse_mangled(draft, "name", name)
        draft.set("name", text_value(name), name, restore=None if _MANGLED.search(draft.item.name) else draft.item.name)
        draft.follows(OrdersKeepOldName())


async def _plan_sku(draft: ProductDraft, typed: str, parent: Product) -> None:
    sku, was = " ".join(typed.split()), draft.item.sku
    if not draft.differs("sku", text_value(sku)):
        return
    _refuse_mangled(draft, "SKU", sku)
    holder = next((item for item in await fetch_by_sku(draft.context.reader, sku) if item.id != draft.item.id), None)
    if holder:
        raise ToolError(f"The SKU {sku} is taken by {holder.full_name}.", link=link_to(holder, draft.context))
    # A variation with no SKU of its own shows its parent's.
    draft.set("sku", text_value(sku), sku, restore=None if was in ("", parent.sku) else was)


def _single_plan(draft: ProductDraft, edit: PriceAndStock) -> Plan:
    remarks = draft.blank_remarks(edit.left_out)
    if not draft.changes:
        raise ToolError(" ".join([f"Nothing to change on {draft.name}.", *draft.unchanged, *remarks]))
    record = draft.record(_call_for)
    changes = "; ".join(f"{_lowered(c.label)} from {c.before.text} to {c.after.text}" for c in record.changes)
    if "inventory_delta" in record.payload and len(record.changes) == 1:
        changes = f"stock by {record.payload['inventory_delta']:+}"
    summary = f"Change {record.entity}: {changes}"
    return Plan(tool=record.call.tool, summary=summary, records=(record,), remarks=tuple(remarks))


def _bulk_plan(edit: PriceAndStock, outcomes: Sequence[ProductDraft | ToolError], noun: str, owner: str = "") -> Plan:
    """All or nothing: a batch is not validated by the store, and a person should not have to spot what is missing."""
    errors = [outcome.result for outcome in outcomes if isinstance(outcome, ToolError)]
    if errors:
        reasons = list(dict.fromkeys(error.summary for error in errors))
        more = [f"There are {len(reasons) - _MAX_NAMED} more like these."] if len(reasons) > _MAX_NAMED else []
        lead = (
            f"Nothing was proposed, because {len(errors)} of {counted(len(outcomes), noun)} cannot be changed this way."
        )
        raise ToolError(
            " ".join([lead, *reasons[:_MAX_NAMED], *more]),
            errors[0].failure or Failure.REFUSED,
            link=errors[0].link,
            references=list(dict.fromkeys(reference for error in errors for reference in error.references)),
        )
    drafts = [outcome for outcome in outcomes if isinstance(outcome, ProductDraft)]
    records = tuple(draft.record(_call_for) for draft in drafts if draft.changes)
    padding = list(dict.fromkeys(remark for draft in drafts for remark in draft.blank_remarks(edit.left_out)))
    remarks = padding + [
        f"{draft.name} is left out. {' '.join(draft.unchanged)}".strip() for draft in drafts if not draft.changes
    ]
    if not records:
        raise ToolError(" ".join([f"Nothing to change: every {noun} already has these values.", *padding]))
    fields = " and ".join(dict.fromkeys(_lowered(c.label) for r in records for c in r.changes if c.argument))
    summary = f"Change the {fields} of {counted(len(records), noun)}{f' of {owner}' if owner else ''}"
    return Plan(tool=edit.tool, summary=summary, records=records, remarks=tuple(remarks))


def _plan_status(draft: ProductDraft, status: str) -> None:
    item = draft.item
    allowed = VARIATION_STATUSES if item.is_variation else STATUSES
    if status == "trash":
        raise draft.refusal(f"Deleting is not done from here. Open {draft.name} in wp-admin to delete it.")
    if status not in allowed:
        raise draft.refusal(f"{status} is not a status that {draft.name} can have. Use one of {', '.join(allowed)}.")
    if item.status == "future" and status == "publish":
        raise draft.refusal(f"{draft.name} is scheduled to be published. Change its date in wp-admin.")
    after = Value(raw=status, text=status_text(status, item))
    if draft.differs("status", after):
        draft.set("status", after, status, restore=item.status if item.status in allowed else None)
        if "publish" in (status, item.status):
            draft.follows(ShopShowsIt() if status == "publish" else ShopHidesIt())


async def _refuse_what_variations_hold(product: Product, edit: PriceAndStock, context: ToolContext) -> None:
    if _names_a_price(edit) or (edit.sale_price == "" and (product.on_sale or _only_price(edit))):
        held = "price"
    elif (edit.sets_quantity or edit.stock_status) and product.stock_keeper == "none":
        held = "stock"
    else:
        return
    variations = await first_variations(product, context)
    named = [title_of(variation) for variation in variations[:_MAX_NAMED]]
    if len(product.variations) > len(named):
        named.append(f"and {len(product.variations) - len(named)} more")
    raise ToolError(
        f"{title_of(product)} has no {held} of its own. Change it on its variations: {'; '.join(named) or 'none yet'}.",
        link=link_to(product, context),
        details={"variations": [row_of(variation, context) for variation in variations]},
        references=remember(variations, context),
    )


def _names_a_price(edit: PriceAndStock) -> bool:
    """Models send an empty sale price along with other changes, and where there is no sale it asks for nothing."""
    return edit.regular_price is not None or edit.discount_percent is not None or edit.sale_price not in (None, "")


def _only_price(edit: PriceAndStock) -> bool:
    return edit.model_fields_set <= {"id", "ids", "sale_price"}


def _refuse_mangled(draft: ProductDraft, what: str, text: str) -> None:
    if found := _MANGLED.search(text):
        raise draft.refusal(f"The store would drop or alter the {found[0]} in this {what}. Write it without.")


def _lowered(label: str) -> str:
    return label if label.isupper() else label.lower()


def _price_form(card: ItemCard, target: Call) -> Form | None:
    fields = (
        FormField("regular_price", f"Regular price ({card.currency})", present=card.regular_price),
        FormField("sale_price", "Sale price, or percent off", present=card.sale_price, clearable=True, hint="No sale"),
    )
    return Form("price", "Price and sale", target, fields, _prices) if card.has_price_form else None


def _prices(changed: JsonObject) -> JsonObject:
    return {
        "discount_percent" if name == "sale_price" and value.endswith("%") else name: value
        for name, value in changed.items()
    }


def _stock_form(card: ItemCard, target: Call) -> Form | None:
    if card.stock_form == "status":
        states = {"instock": "In stock", "outofstock": "Out of stock", "onbackorder": "On backorder"}
        status = FormField("stock_status", "Stock status", "choice", present=card.stock_status, choices=states)
        return Form("stock", "Stock", target, (status,))
    ways = {"add": "Add", "remove": "Remove", "set": "Set the total to"}
    fields = (
        FormField("way", "Change", "choice", suggested="add", choices=ways),
        FormField("units", "Units", "count", needed=True),
    )
    return Form("stock", "Stock", target, fields, _stock) if card.stock_form == "quantity" else None


def _stock(changed: JsonObject) -> JsonObject:
    if changed["way"] == "set":
        return {"stock_quantity": changed["units"]}
    return {"stock_change": changed["units"] if changed["way"] == "add" else -changed["units"]}


def _stock_command(typed: str, _: Clock) -> Script:
    if fraction := re.search(r"(?<!\S)[+−-]?\d*[.,]\d+$", typed.strip()):
        raise WrongUse(f"Stock is set in whole units, and {fraction[0]} is not a whole number in plain digits.")
    found = _STOCK_COMMAND.fullmatch(" ".join(typed.split()))
    if not found:
        raise WrongUse
    sku, sign, count = found[1], found[2].strip(), int(found[3])
    if sku.endswith((" -", " −")):
        raise WrongUse(f"Type -{count} to take {count} away, or {count} to set the stock to {count}.")
    if not sign:
        return _change_by_sku(sku, stock_quantity=count)
    return _change_by_sku(sku, stock_change=count if sign == "+" else -count)


def _price_command(typed: str, _: Clock) -> Script:
    found = _PRICE_COMMAND.fullmatch(" ".join(typed.split()))
    if not found:
        raise WrongUse
    return _change_by_sku(found[1], regular_price=found[2])


def _change_by_sku(typed: str, **fields: object) -> Script:
    sku = required(typed)
    (found,) = yield [ProductsList.call(sku=sku)]
    if not found.ok:
        return found.summary
    if not found.references:
        return f"No product has the SKU {sku}, so nothing was proposed. Look for it with /product {sku}"
    if len(found.references) > 1:
        yield from present([found])
        return (
            f"{len(found.references)} products match the SKU {sku}, so nothing was proposed. Use the right one's card."
        )
    return (yield from propose(_call_for(found.references[0], fields)))


def _call_for(target: Reference, fields: JsonObject) -> Call:
    """The call that changes this record alone."""
    if target.family == "variation":
        parent, _, variation = target.id.partition("/")
        return ProductVariationsUpdate.call(product_id=int(parent), id=int(variation), **fields)
    return ProductsUpdate.call(id=int(target.id), **fields)
