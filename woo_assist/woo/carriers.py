"""The carriers that the console names and links to. The slugs are those of WooCommerce's Fulfillments.

So are the addresses, but for those on which several other public integrations agree against it.
"""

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
    Carrier("dhl-paket", "DHL Paket", "https://www.dhl.de/de/privatkunden/dhl-sendungsverfolgung.html?piececode="),
    Carrier("ontrac", "OnTrac", "https://www.ontrac.com/tracking/?number="),
    Carrier("royal-mail", "Royal Mail", "https://www.royalmail.com/track-your-item#/tracking-results/"),
    Carrier("parcelforce", "Parcelforce", "https://www.parcelforce.com/track-trace?trackNumber="),
    Carrier("evri-hermes", "Evri", "https://www.evri.com/track/parcel/"),
    Carrier("dpd", "DPD", "https://www.dpd.com/tracking/"),
    Carrier("gls", "GLS", "https://gls-group.com/GROUP/en/parcel-tracking/?match="),
    Carrier(
        "canada-post", "Canada Post", "https://www.canadapost-postescanada.ca/track-reperage/en#/search?searchFor="
    ),
    Carrier("purolator", "Purolator", "https://www.purolator.com/en/shipping/tracker?pin="),
    Carrier("australia-post", "Australia Post", "https://auspost.com.au/mypost/track/details/", ("AusPost",)),
    Carrier("new-zealand-post", "NZ Post", "https://www.nzpost.co.nz/tools/tracking?track="),
    Carrier("an-post", "An Post", "https://www.anpost.com/Post-Parcels/Track/Search?item="),
    Carrier("deutsche-post", "Deutsche Post", "https://www.deutschepost.de/sendung/simpleQuery.html?piececode="),
    Carrier("la-poste-colissimo", "Colissimo", "https://www.laposte.fr/outils/suivre-vos-envois?code=", ("La Poste",)),
    Carrier("chronopost", "Chronopost", "https://www.chronopost.fr/tracking-no-cms/suivi-page?listeNumerosLT="),
    Carrier("mondial-relay", "Mondial Relay", "https://www.mondialrelay.fr/suivi-de-colis?numeroExpedition="),
    Carrier("postnl", "PostNL", "https://jouw.postnl.nl/track-and-trace/"),
    Carrier("bpost", "bpost", "https://track.bpost.cloud/btr/web/#/search?itemCode="),
    Carrier("postnord", "PostNord", "https://tracking.postnord.com/en/?id="),
    Carrier("poste-italiane", "Poste Italiane", "https://www.poste.it/cerca/index.html#/risultati-spedizioni/"),
    Carrier("swiss-post", "Swiss Post", "https://www.post.ch/swisspost-tracking?formattedParcelCodes="),
    Carrier(
        "osterreichische-post", "Österreichische Post", "https://www.post.at/sv/sendungssuche?snr=", ("Austrian Post",)
    ),
    Carrier("inpost", "InPost", "https://inpost.pl/sledzenie-przesylek?number="),
)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


_BY_NAME = {_letters(name): each for each in CARRIERS for name in (each.slug, each.name, *each.other_names)}
_BY_SITE = {re.sub(r"^(www|tools|track|tracking|jouw)\.", "", each.page.split("/")[2]): each.name for each in CARRIERS}
_NAMES = sorted((name for each in CARRIERS for name in (each.name, *each.other_names)), key=len, reverse=True)
# "Ups" and "an post" are words too, so a short name counts only as the carrier writes it.
_NAMED = re.compile(rf"\b({'|'.join(name if name in ('UPS', 'An Post') else f'(?i:{name})' for name in _NAMES)})\b")


def find_carrier(written: str) -> Carrier | None:
    """By its name or slug, in any case."""
    return _BY_NAME.get(_letters(written))


def carrier_of_service(written: str) -> Carrier | None:
    """Also for one of its services, such as "UPS Ground". DHL's and DPD's divisions each have a site of their own."""
    words = re.split(r"[\s_-]+", written.strip())
    starts = (find_carrier("".join(words[:count])) for count in range(min(len(words), 3), 0, -1))
    carrier = next(filter(None, starts), None)
    return carrier if carrier and (carrier.slug not in ("dhl", "dpd") or find_carrier(written)) else None


def carrier_in(text: str) -> str:
    """The name of the first carrier that a note names, or ""."""
    found = _NAMED.search(text)
    return carrier_name(found[0]) if found else ""


def carrier_at(address: str) -> str:
    """The name of the carrier whose site this is, or ""."""
    host = re.split("[/?#]", address.partition("://")[2])[0].lower()
    return next((name for site, name in _BY_SITE.items() if host == site or host.endswith(f".{site}")), "")


def carrier_name(written: str) -> str:
    if carrier := find_carrier(written):
        return carrier.name
    return written.replace("-", " ").title() if re.fullmatch(r"[a-z]+(-[a-z]+)*", written) else written
