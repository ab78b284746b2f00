"""Planning a change to one product or variation, or to many."""

import html
import re
from collections.abc import Sequence

from woo_assist.agent.plan import Plan, Value
from woo_assist.agent.tools import Failure, ToolError
from woo_assist.tools.context import ToolContext
from woo_assist.tools.phrases import counted
from woo_assist.tools.products.choices import STATUSES, VARIATION_STATUSES
from woo_assist.tools.products.draft import ProductDraft, padding_remarks
from woo_assist.tools.products.edit import PriceAndStock
from woo_assist.tools.products.lookup import first_variations, remember
from woo_assist.tools.products.operation import text_value
from woo_assist.tools.products.pricing import plan_prices
from woo_assist.tools.products.stock import plan_stock
from woo_assist.tools.products.wording import link_to, reference_of, row_of, status_text, title_of
from woo_assist.woo.products import Product, fetch_by_sku

# WordPress strips "<12oz>" as a tag and drops backslashes.
_MANGLED = re.compile(r"[<>\\]")
_MAX_NAMED = 10


def require_named(item: Product, context: ToolContext) -> None:
    # The message gives only the id, or a model that made one up would learn a name to go with it.
    entity = f"{'variation' if item.is_variation else 'product'} {item.id}"
    context.require_known(reference_of(item), entity, str(item.id), item.sku, item.full_name)


async def draft_for(
    item: Product, edit: PriceAndStock, context: ToolContext, status: str | None = None
) -> ProductDraft:
    draft = ProductDraft(item, context, left_out=_left_out(item, edit))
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


def plan_name(draft: ProductDraft, typed: str) -> None:
    name = " ".join(html.unescape(typed).split())
    if draft.item.is_variation:
        raise draft.refusal(f"{draft.name} is a variation, and takes its name from its product.")
    if draft.differs("name", text_value(name)):
        _refuse_mangled(draft, "name", name)
        draft.set("name", text_value(name), name, restore=None if _MANGLED.search(draft.item.name) else draft.item.name)
        draft.effects.append("Orders already placed keep the old name.")


async def plan_sku(draft: ProductDraft, typed: str, parent: Product) -> None:
    sku, was = " ".join(typed.split()), draft.item.sku
    if not draft.differs("sku", text_value(sku)):
        return
    _refuse_mangled(draft, "SKU", sku)
    holder = next((item for item in await fetch_by_sku(draft.context.reader, sku) if item.id != draft.item.id), None)
    if holder:
        raise ToolError(f"The SKU {sku} is taken by {holder.full_name}.", link=link_to(holder, draft.context))
    # A variation with no SKU of its own shows its parent's.
    draft.set("sku", text_value(sku), sku, restore=None if was in ("", parent.sku) else was)


def single_plan(draft: ProductDraft) -> Plan:
    remarks = padding_remarks([draft])
    if not draft.changes:
        raise ToolError(" ".join([f"Nothing to change on {draft.name}.", *draft.unchanged, *remarks]))
    record = draft.finish()
    changes = "; ".join(f"{_lowered(c.label)} from {c.before.text} to {c.after.text}" for c in record.changes)
    if "inventory_delta" in record.payload and len(record.changes) == 1:
        changes = f"stock by {record.payload['inventory_delta']:+}"
    summary = f"Change {record.entity}: {changes}"
    return Plan(tool=record.call.tool, summary=summary, records=(record,), remarks=tuple(remarks))


def bulk_plan(tool: str, outcomes: Sequence[ProductDraft | ToolError], noun: str, owner: str = "") -> Plan:
    """All or nothing: a batch is not validated by the store, and a person should not have to spot what is missing."""
    errors = [outcome.result for outcome in outcomes if isinstance(outcome, ToolError)]
    if errors:
        reasons = list(dict.fromkeys(error.summary for error in errors))
        more = [f"There are {len(reasons) - _MAX_NAMED} more like these."] if len(reasons) > _MAX_NAMED else []
        lead = f"Nothing was proposed, because {len(errors)} of {counted(len(outcomes), noun)} cannot be changed so."
        raise ToolError(
            " ".join([lead, *reasons[:_MAX_NAMED], *more]),
            errors[0].failure or Failure.REFUSED,
            link=errors[0].link,
            references=list(dict.fromkeys(reference for error in errors for reference in error.references)),
        )
    drafts = [outcome for outcome in outcomes if isinstance(outcome, ProductDraft)]
    records = tuple(draft.finish() for draft in drafts if draft.changes)
    padding = padding_remarks(drafts)
    remarks = padding + [
        f"{draft.name} is left out. {' '.join(draft.unchanged)}".strip() for draft in drafts if not draft.changes
    ]
    if not records:
        raise ToolError(" ".join([f"Nothing to change: every {noun} already has these values.", *padding]))
    fields = " and ".join(dict.fromkeys(_lowered(c.label) for r in records for c in r.changes if c.argument))
    summary = f"Change the {fields} of {counted(len(records), noun)}{f' of {owner}' if owner else ''}"
    return Plan(tool=tool, summary=summary, records=records, remarks=tuple(remarks))


def _left_out(item: Product, edit: PriceAndStock) -> list[str]:
    would_do = {
        "regular_price": item.has_own_price and item.regular_price != 0 and "a regular price of 0",
        "sale_price": item.sale is not None and not edit.discount_percent and "ending the sale",
        "stock_quantity": item.stock_quantity != 0 and not edit.stock_change and "a stock of 0",
    }
    return [what for name, what in would_do.items() if what and name in edit.left_out]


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
            draft.effects.append(f"Customers can {'now' if status == 'publish' else 'no longer'} see it in the shop.")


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
