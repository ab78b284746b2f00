"""Tracking from a person, or from a plugin that has no module: a number or a link, in a note or in meta data."""

import re
from datetime import tzinfo
from urllib.parse import unquote

from woo_assist.shop.plugins.parcels import NUMBER, text_of
from woo_assist.woo.carriers import carrier_at, carrier_in
from woo_assist.woo.orders import Note, WithMeta
from woo_assist.woo.shipments import Shipment

_UNMISTAKABLE = {
    re.compile(r"1Z[A-Z\d]{16}"): "UPS",
    re.compile(r"9[2-5]\d{20}(\d{4})?"): "USPS",
    re.compile(r"[A-Z]{2}\d{9}[A-Z]{2}"): "",
    re.compile(r"3S[A-Z]{2,4}\d{7,11}"): "PostNL",
    re.compile(r"00340\d{15}"): "DHL Paket",
}
"""Numbers that are nothing else. The third is any postal service's."""
_TRACKING = re.compile(
    r"track|trace|\bawb\b|waybill|consignment|parcel|sendung|paket|pakket|zending|suivi|\bcolis|seguimiento|rastre|"
    r"tracciam|spedizion|[sś]ledz|przesył|spårn|sporing|seuranta|zásilk|追跡|伝票|快递|运单|трек",
    re.IGNORECASE,
)
_RETURN = re.compile(
    r"\bretur|\bretour|rücksend|devolu|\breso\b|\bzwrot|\brma\b|palautu|vrácen|vratk|返品|返送|退货|возврат",
    re.IGNORECASE,
)
"""In each language of `_TRACKING`."""
_LINK = re.compile(r"https?://[^\s<>\"']{1,500}")
_KEY = re.compile(r"track(ing)?[_-]?(n|code|url|link|id|info|item)|track[_-]?trace|awb|waybill|barcode|shipment|parcel")


def shipments_in(note: Note, zone: tzinfo, *, takes_any_number: bool = False) -> list[Shipment]:
    addresses = [
        *(address for address, _ in note.links),
        *(each.rstrip(".,;:!?)") for each in _LINK.findall(note.note)),
    ]
    links = [each for each in dict.fromkeys(addresses) if _is_tracking_link(each)]
    words = _LINK.sub(" ", note.note)
    named, day = carrier_in(words), note.date_created_gmt.astimezone(zone).date()
    numbers = list(dict.fromkeys(NUMBER.findall(words)))
    certain = [each for each in numbers if _carrier_by_shape(each) is not None or any(each in link for link in links)]
    if not certain and (takes_any_number or named or _TRACKING.search(words)):
        certain = [each for each in numbers if not re.fullmatch(r"\d{1,4}(-\d{2,4}){2,3}", each)]
    found = []
    for number in certain:
        link = next((each for each in links if number in each), links[0] if len(links) == len(certain) == 1 else "")
        found.append(Shipment(_carrier_by_shape(number) or named or carrier_at(link), number, day, link))
    used = {each.address for each in found}
    return found + [
        Shipment(named or carrier_at(link), _number_in(link), day, link) for link in links if link not in used
    ]


def may_be_a_return(note: Note) -> bool:
    """A return label is sent to the buyer too, and its number is not her parcel's."""
    return bool(_RETURN.search(note.note))


def shipments_in_meta(order: WithMeta) -> list[Shipment]:
    found = []
    for key, value in _leaves("", order.meta):
        if not _KEY.search(key.lower()):
            continue
        if _LINK.fullmatch(value) and _is_tracking_link(value):
            found.append(Shipment(carrier_at(value), _number_in(value), address=value))
        # Ten digits may be a time.
        elif NUMBER.fullmatch(value) and not re.fullmatch(r"1\d{9}(\d{3})?|\d{4}-\d\d-\d\d|\d{1,8}", value):
            found.append(Shipment(_carrier_by_shape(value) or "", value))
    return found


def _leaves(path: str, value: object) -> list[tuple[str, str]]:
    if isinstance(value, dict):
        return [leaf for key, each in value.items() for leaf in _leaves(str(key), each)]
    if isinstance(value, list):
        return [leaf for each in value for leaf in _leaves(path, each)]
    return [(path, text_of(value))]


def _is_tracking_link(address: str) -> bool:
    is_about_a_parcel = carrier_at(address) or _TRACKING.search(address)
    return bool(is_about_a_parcel and "/wp-admin/" not in address and _number_in(address))


def _number_in(address: str) -> str:
    numbers = NUMBER.findall(re.sub(r"[/=?&#.]", " ", unquote(address).partition("://")[2].partition("/")[2]))
    return str(max(numbers, key=len, default=""))


def _carrier_by_shape(number: str) -> str | None:
    return next((carrier for shape, carrier in _UNMISTAKABLE.items() if shape.fullmatch(number)), None)
