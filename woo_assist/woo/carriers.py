"""The carriers that the console names and links to. The slugs and addresses are those of WooCommerce's Fulfillments."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Carrier:
    slug: str
    name: str
    page: str
    """Its tracking page, up to the number."""
    other_names: tuple[str, ...] = ()


CARRIERS = (
    Carrier("ups", "UPS", "https://www.ups.com/track?tracknum="),
    Carrier("usps", "USPS", "https://tools.usps.com/go/TrackConfirmAction?tLabels="),
    Carrier("fedex", "FedEx", "https://www.fedex.com/fedextrack/?tracknumbers="),
    Carrier("dhl", "DHL", "https://www.dhl.com/en/express/tracking.html?AWB=", ("DHL Express",)),
    Carrier("royal-mail", "Royal Mail", "https://www.royalmail.com/track-your-item#/tracking-results/"),
    Carrier("parcelforce", "Parcelforce", "https://www.parcelforce.com/track-trace/"),
    Carrier("evri-hermes", "Evri", "https://www.evri.com/track/"),
    Carrier("dpd", "DPD", "https://www.dpd.com/tracking/"),
    Carrier("gls", "GLS", "https://gls-group.eu/EU/en/parcel-tracking/"),
    Carrier(
        "canada-post", "Canada Post", "https://www.canadapost-postescanada.ca/track-reperage/en#/search?searchFor="
    ),
    Carrier("purolator", "Purolator", "https://www.purolator.com/en/shipping/tracking/"),
    Carrier("australia-post", "Australia Post", "https://auspost.com.au/mypost/track/details/", ("AusPost",)),
    Carrier("new-zealand-post", "NZ Post", "https://www.nzpost.co.nz/tools/tracking?track="),
    Carrier("an-post", "An Post", "https://www.anpost.com/Track/Track?item="),
    Carrier("deutsche-post", "Deutsche Post", "https://www.deutschepost.de/sendung/simpleQuery.html?piececode="),
    Carrier("la-poste-colissimo", "Colissimo", "https://www.laposte.fr/outils/suivre-vos-envois?code=", ("La Poste",)),
    Carrier("chronopost", "Chronopost", "https://www.chronopost.fr/en/track/"),
    Carrier("mondial-relay", "Mondial Relay", "https://www.mondialrelay.fr/suivi-colis/"),
    Carrier("postnl", "PostNL", "https://www.postnl.nl/track-en-trace/"),
    Carrier("bpost", "bpost", "https://www.bpost.be/en/track-and-trace?itemId="),
    Carrier("postnord", "PostNord", "https://www.postnord.se/track-and-trace/"),
    Carrier("poste-italiane", "Poste Italiane", "https://www.poste.it/track/"),
    Carrier("swiss-post", "Swiss Post", "https://www.post.ch/en/parcel-tracking?itemId="),
    Carrier("osterreichische-post", "Österreichische Post", "https://www.post.at/en/track/", ("Austrian Post",)),
    Carrier("inpost", "InPost", "https://inpost.pl/sledzenie-przesylek/"),
)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


_BY_NAME = {_letters(name): each for each in CARRIERS for name in (each.slug, each.name, *each.other_names)}


def find_carrier(written: str) -> Carrier | None:
    """By its name or slug, in any case."""
    return _BY_NAME.get(_letters(written))


def carrier_name(written: str) -> str:
    if carrier := find_carrier(written):
        return carrier.name
    return written.replace("-", " ").title() if re.fullmatch(r"[a-z]+(-[a-z]+)*", written) else written
