"""A question about a product, its stock, the cost of shipping or a policy. It needs no order."""

from decimal import Decimal

from babel import Locale

from woo_assist.folding import fold
from woo_assist.shop.rates import Rates
from woo_assist.tickets.playbooks.case import Case, ProductSearch, TicketFacts
from woo_assist.tickets.playbooks.goods import can_order, variation_meant
from woo_assist.tickets.playbooks.resolution import Handling, Paragraph, QuestionSources, say
from woo_assist.tickets.requests import NewAddress, Request
from woo_assist.woo.money import Currency
from woo_assist.woo.products import Product

_MOST_CHOICES = 12
_SHORT = 400


def handle(request: Request, case: Case) -> Handling:
    facts = case.facts
    found, passages = facts.searches.get(request.about, ProductSearch()), facts.passages.get(request.about, ())
    if request.topic == "shipping_cost":
        return _shipping(request.address, case)
    if request.topic != "policy" and found.products and (request.topic or found.is_exact or not passages):
        return _product(request.about, found, facts.store.currency)
    if passages:
        notice = f"The passage is from {passages[0].source}. Check that it answers the question."
        return Handling(opening=(say("policy", passage=passages[0].text),), notices=(notice,), is_general=True)
    notice = f"No product or policy was found for “{request.about}”." if request.about else ""
    return Handling(opening=(say("written"),), notices=(notice,) * bool(notice), is_general=True)


def sources_of(facts: TicketFacts) -> QuestionSources:
    """All of it is on the store's public pages."""
    currency, said = facts.store.currency, []
    for found in facts.searches.values():
        goods = (*(each for each in found.products if not each.is_variable), *found.variations)
        said += [f"{each.full_name}: {_price(each, currency)}, {_stock(each)}" for each in goods[:_MOST_CHOICES]]
        if about := found.about:
            measures = ("Size", about.size), ("Weight", about.weight), ("Page", about.shop_link and about.shop_link.url)
            said += [
                about.description,
                *(f"{name}: {value}" for name, value in (*about.attributes, *measures) if value),
            ]
    for place, rates in facts.rates.items():
        said += [f"Shipping to {_place(place)}, before tax: {line}" for line in _rate_lines(rates, currency)]
        said += [f"Shipping is free from {currency.text(least)}" for least in _free_from(rates)]
    passages = dict.fromkeys(passage for found in facts.passages.values() for passage in found)
    return QuestionSources(facts=tuple(filter(None, said)), passages=tuple(passages))


def _product(words: str, found: ProductSearch, currency: Currency) -> Handling:
    if len(found.products) > 1:
        choices = "\n".join(each.name for each in found.products[:_MOST_CHOICES])
        return Handling(opening=(say("which_product", choices=choices),), waits_for="customer", is_general=True)
    product = variation_meant(words, found.variations) or found.products[0]
    options = [f"{each.options}: {_price(each, currency)}" for each in found.variations if each.has_in_stock()]
    paragraphs: list[Paragraph] = []
    if not (product.is_variable and options):
        wording = "in_stock" if product.has_in_stock() else "on_backorder" if can_order(product) else "sold_out"
        paragraphs.append(say(f"product_{wording}", product=product.full_name, price=_price(product, currency)))
    if options and (product.is_variable or not product.has_in_stock()):
        paragraphs.append(say("product_options", product=found.products[0].name, choices="\n".join(options)))
    if about := found.about:
        link = about.shop_link.url if about.shop_link else None
        paragraphs.append(say("product_details", description=_described(about.description, words, product), link=link))
    notice = "The reply gives the product's price, stock and description. Check that this answers the question."
    return Handling(opening=tuple(paragraphs), notices=(notice,), is_general=True)


def _described(description: str, words: str, product: Product) -> str:
    """All of a short description. Of a long one, the first line and those that have a word of the question."""
    if len(description) <= _SHORT:
        return description
    asked = {word for word in fold(words).split() if len(word) > 3} - set(fold(product.full_name).split())
    first, *rest = description.splitlines()
    return "\n".join([first, *[line for line in rest if any(word in fold(line) for word in asked)][:2]])


def _shipping(place: NewAddress | None, case: Case) -> Handling:
    rates, currency = case.facts.rates.get(place) if place else None, case.facts.store.currency
    if not (place and rates) or rates.exceptions:
        return Handling(opening=(say("which_place"),), waits_for="customer", is_general=True)
    if not rates.is_served:
        return Handling(opening=(say("no_shipping_there", place=_place(place)),), is_general=True)
    lines = _rate_lines(rates, currency)
    paragraphs = [say("shipping_costs", place=_place(place), rates="\n".join(lines))] if lines else []
    if any(rate.cost is None for rate in rates.rates):
        paragraphs.append(say("shipping_at_checkout", place=_place(place)))
    paragraphs += [say("free_shipping_from", amount=currency.text(least)) for least in _free_from(rates)]
    if not paragraphs:
        notice = f"The store's shipping zones have no method for {_place(place)}. A plugin may offer one."
        return Handling(opening=(say("written"),), notices=(notice,), is_general=True)
    return Handling(opening=tuple(paragraphs), is_general=True)


def _rate_lines(rates: Rates, currency: Currency) -> list[str]:
    """Those that hold for any basket."""
    return [
        f"{rate.title}: {currency.text(rate.cost)}"
        for rate in rates.rates
        if rate.cost is not None and rate.kind != "pickup" and not (rate.free_from or rate.coupon)
    ]


def _free_from(rates: Rates) -> list[Decimal]:
    return sorted(rate.free_from for rate in rates.rates if rate.free_from and rate.coupon != "needed")[:1]


def _place(place: NewAddress) -> str:
    country = Locale("en").territories.get(place.country.upper(), place.country)
    return ", ".join(filter(None, (place.city, place.state, country)))


def _price(product: Product, currency: Currency) -> str:
    return "" if product.price is None else currency.text(product.price)


def _stock(product: Product) -> str:
    return "in stock" if product.has_in_stock() else "on backorder" if can_order(product) else "out of stock"
