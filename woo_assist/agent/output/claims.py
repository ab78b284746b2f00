"""Weighs what a sentence says of a store, its order numbers and its changes, against what was supplied or applied."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto

from woo_assist.agent.plan import Plan
from woo_assist.agent.values import JsonObject

_WORD = re.compile(r"[^\W_]++(?:[-_/][^\W_]++)*+")
_AMOUNT = re.compile(r"(?<![\d.,])\d++\.\d\d(?!\d)")
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class ReportedRecord:
    """What a tool reported, of one order or in one whole result."""

    statuses: frozenset[str]
    text: str
    """Its values, and the names of its fields that are not empty, in lower case."""
    fields: frozenset[str] = frozenset()
    """Those names alone, since a note can speak of a refund that was never made."""


class Evidence:
    """What staff, tools and the console have supplied in a conversation."""

    def __init__(self) -> None:
        self.orders: dict[str, ReportedRecord] = {}
        """By order number in lower case, as last reported."""
        self.results: list[ReportedRecord] = []
        self.prefixes: set[str] = set()
        """What this store's order numbers begin with, such as `jt-`."""
        self._words: set[str] = set()
        self._texts: list[str] = []

    def add(self, text: str) -> JsonObject:
        """Note a text, and give its fields if it is a JSON object."""
        try:
            value = json.loads(text)
            record = self._read(value) if isinstance(value, dict | list) else None
        except (ValueError, RecursionError):
            value = record = None
        # A proposal's result describes the store as it would be, not as it is.
        if record and "proposal" not in value:
            self.results.append(record)
        plain = record.text if record else text.casefold()
        self._texts.append(plain)
        for word in _WORD.findall(_AMOUNT.sub(" ", plain)):
            self._words.update((word, *_DIGITS.findall(word)))
        return value if isinstance(value, dict) else {}

    def names(self, word: str) -> bool:
        return word.casefold() in self._words

    def contains(self, text: str) -> bool:
        wanted = text.casefold()
        return any(wanted in supplied for supplied in self._texts)

    def order(self, number: str) -> ReportedRecord | None:
        keys = (prefix + number.casefold() for prefix in ("", *sorted(self.prefixes)))
        return next((self.orders[key] for key in keys if key in self.orders), None)

    def _read(self, value: object, *, proposed: bool = False) -> ReportedRecord:
        if isinstance(value, list):
            return _merge([self._read(item, proposed=proposed) for item in value])
        if not isinstance(value, dict):
            return ReportedRecord(frozenset(), str(value).casefold())
        proposed = proposed or "proposal" in value
        filled = {key: item for key, item in value.items() if item and item not in ("0.00", "none recorded")}
        statuses = frozenset(str(filled[key]).casefold() for key in ("status", "stock_status") if key in filled)
        parts = [self._read(item, proposed=proposed) for item in filled.values()]
        record = _merge([ReportedRecord(statuses, " ".join(filled).casefold(), frozenset(filled)), *parts])
        if "number" in value and statuses and not proposed:
            number = str(value["number"]).casefold().lstrip("#")
            self.orders[number] = record
            self.prefixes.update(re.findall(r"^[a-z]{1,8}-?(?=\d)", number))
        return record


def _merge(records: list[ReportedRecord]) -> ReportedRecord:
    statuses = frozenset(status for record in records for status in record.statuses)
    fields = frozenset(name for record in records for name in record.fields)
    return ReportedRecord(statuses, "\n".join(record.text for record in records), fields)


_NUMBER = r"(?:[a-z]{1,8}-?)?\d{2,12}+(?:-[a-z0-9]{1,12}){0,3}+(?![\w%/]|[.,:]\d)"
_UNIT = (
    r"(?! ?[$€£]| (?:more|of|x|units?|items?|pieces?|pcs|packs?|boxes|orders?|days?|weeks?|months?|hours?|minutes?"
    r"|times|percent|usd|eur|gbp|dollars|euros|pounds|in total|jan|feb|march|mar|apr|april|may|june?|july?|aug|sep"
    r"|oct|nov|dec|january|february|august|september|october|november|december)\b)"
)
_LISTED = re.compile(
    # "Orders: 214" is a count, and "to order 500 mugs" is a verb.
    r"(?<!\bto )(?<!\bcan )(?<!\bshould )\b(?:order(?: number| no\.?| id)?(?: is)?:?|orders|order numbers(?: are)?:?)"
    rf" (#? ?{_NUMBER}{_UNIT}(?:(?:,|,? and|,? or| &) #?(?=\S{{3}}){_NUMBER}{_UNIT}){{0,100}})"
    rf"|\bto order ({_NUMBER})(?=[.,;:]|$| (?:is|was|has|for|and)\b)",
    re.IGNORECASE,
)
_HASHED = re.compile(rf"(?<![\w&])#({_NUMBER})", re.IGNORECASE)
_OTHER_THING = re.compile(
    r"\b(?:apt|apartment|suite|unit|flat|box|room|ticket|case|invoice|product|variation|item|sku|customer|note|refund"
    r"|proposal|tracking|transaction|colou?r|hex|street|st|avenue|ave|road|rd)s?[.,:]? (?:id |number |is )?\Z",
    re.IGNORECASE,
)
_ONE = re.compile(_NUMBER, re.IGNORECASE)
_PREFIXED = re.compile(r"(?<![\w-])([a-z]{1,8}-?)\d{2,12}(?![\w-])", re.IGNORECASE)
_ORDER_HEADING = re.compile(r"order(?: ?#| number| no\.?| id)?", re.IGNORECASE)


def plain(text: str) -> str:
    """Without emphasis, and with one kind of space, hyphen and apostrophe."""
    text = re.sub(r"[*`\u200b]|(?<![^\W_])_|_(?![^\W_])", "", text)
    return " ".join(text.replace("’", "'").replace("\u2011", "-").split())


def order_numbers(text: str, evidence: Evidence) -> list[str]:
    found = [number for match in _LISTED.finditer(text) for number in _ONE.findall(match[1] or match[2])]
    for match in _HASHED.finditer(text):
        is_rank = len(match[1]) < 3
        if not is_rank and not _OTHER_THING.search(text, max(0, match.start() - 24), match.start()):
            found.append(match[1])
    return found + [match[0] for match in _PREFIXED.finditer(text) if match[1].casefold() in evidence.prefixes]


class OrderNumbers:
    """Remembers which column of a table holds order numbers."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._in_table = False
        self._column: int | None = None

    def has_unknown(self, sentence: str, *, is_row: bool) -> bool:
        text = plain(sentence)
        numbers = order_numbers(text, self._evidence) + self._in_column(text, is_row=is_row)
        return not all(map(self._evidence.names, numbers))

    def _in_column(self, text: str, *, is_row: bool) -> list[str]:
        is_heading, self._in_table = not self._in_table, is_row
        if not is_row:
            return []
        cells = [cell.strip() for cell in text.split("|")]
        if is_heading:
            self._column = next((at for at, cell in enumerate(cells) if _ORDER_HEADING.fullmatch(cell)), None)
        if self._column is None:
            return []
        return [cell for cell in cells[self._column : self._column + 1] if _ONE.fullmatch(cell)]


_VERB = (
    r"(?:cancell?ed|updated|changed|refunded|completed|marked|set(?! out| to (?:expire|end|arrive))|added|created"
    r"|deleted|removed|applied|re-?sent|sent|e-?mailed|issued|processed|adjusted|corrected|fixed|edited|modified"
    r"|moved|put|raised|increased|lowered|reduced|decreased|restocked|renamed|(?:un)?published|saved|switched"
    r"|replaced|discounted|generated|trashed|reverted|restored|amended|bumped|dropped|notified|taken care of"
    r"|took care of|left(?= an? (?:\w+ )?note)"
    r"|placed(?= (?:\S+ ){0,3}on.hold)|made(?= (?:the|that|this|those) (?:\w+ )?(?:change|update)))\b"
)
_ADVERBS = r"(?:(?:just|now|already|also|successfully|then|all|both|(?:gone|went) ahead and) ){0,3}"
_STATE = r"(?:cancell?ed|completed?|refunded|on.hold|processing|live|active|(?:in|out of) stock|[$€£]?\d)"
_OWN = re.compile(rf"\bi(?:'ve| have)? {_ADVERBS}(?:(?:\w+ed|found) (?:[^ ]+ ){{1,8}}?and {_ADVERBS})?{_VERB}")
_NO_SUBJECT = re.compile(
    rf"^(?:successfully|just) {_VERB}"
    rf"|^(?!(?:set|put) ){_VERB} (?:it|them|the|an?|her|his|your|order|note|coupon|stock|price|#\d+)\b(?!:)"
)
_HEADLINE = re.compile(
    rf"^(?:\w+ )?(?:order|note|coupon|status|price|stock|address|email|refund|product|change)s? (?:[#a-z-]*+\d[\w-]* )?"
    rf"{_ADVERBS}{_VERB}(?: successfully|(?::| to| as| for) (?!\d).*)?[.! ]*$"
)
_DONE = re.compile(
    r"^(?:(?:ok(?:ay)?|sure|great|perfect|alright|yes)[,!]? )?(?:(?:it|that|this|everything)(?:'s| is| has been)"
    r" |you're |consider it )?(?:all )?(?:done|all set|sorted|taken care of|success)(?: now)?(?:[,:]|\W*$)"
)
_RESULT = re.compile(
    rf"(?:\bhas|\bhave|'s|'ve) {_ADVERBS}been {_ADVERBS}{_VERB}|\bwe(?:'ve| have) {_ADVERBS}{_VERB}"
    rf"|(?:\bis|\bare|'s) now (?:{_VERB}|{_STATE})|\b(?:was|were|is|are) (?:successfully|just) {_VERB}"
    rf"|{_VERB} successfully"
    r"|\b(?:change|update|cancellation|refund) (?:went through|(?:is |was )?(?:successful|complete)\b)"
)
_PAST = re.compile(rf"\b(?:was|were|got) {_ADVERBS}{_VERB}|(?:\bis|\bare|'s) {_ADVERBS}{_VERB}|\bnow (?:has|shows)\b")

_CLAUSE_BREAK = re.compile(
    r"[;—–|]| - |, (?:and|so) |\b(?:but|however|although|while)\b|(?<=[.!?]) "
    r"|,(?= (?:i|would|do|shall|can|anything|is there|let me)\b)"
)
_QUOTED = re.compile(r"[\"“]([^\"“”]{12,400})[\"”]")
_UNREAL = re.compile(
    r"\b(?:if|once|when|whenever|after|until|unless|before|whether|nothing|none|neither|not|never|cannot|no(?!,|\.))\b"
    r"|n't\b"
)
_HEARSAY = re.compile(
    r"\b(?:says?|said|wrote|writes|claims?|asks?|asked|thinks?|according to|notes? (?:shows?|reads))\b"
)
_CONDITION = re.compile(r"\b(?:only|once|when|after|if|until|unless|automatically|by default|usually)\b")
_HISTORY = re.compile(
    r"\b(?:yesterday|ago|earlier|previously|since|last|twice|times|this (?:week|month|year)|at checkout|at \d"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|\d{4}-\d\d-\d\d|on \d|by (?!me\b|the assistant|[$€£]?\d)\w+"
    r"|(?:on|in) (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*)"
)
_NOT_THE_STORE = r"(?:proposals?|requests?|drafts?|cards?|list|table|summary|search|filters?|results|reply|links?)\b"
_OBJECT_NOT_THE_STORE = re.compile(
    rf" (?:up |together )?(?:[^ ]+ ){{0,2}}{_NOT_THE_STORE}| (?:up|together) (?!an? (?:\S+ )?coupon)"
    rf"|.{{0,80}}\b(?:for (?:your )?(?:approval|review|confirmation)"
    rf"|(?:to|in|from|as) (?:the|a|my|this) {_NOT_THE_STORE})"
)
_SUBJECT_NOT_THE_STORE = re.compile(
    r"\b(?:proposal|request|draft|card|list|table|summary|search|results|payment|parcel|package)s?\b[^,]*$"
)

_STATUSES = {
    "cancel": r"\bcancel",
    "complet": r"\bcomplet",
    "hold": r"\bon.hold",
    "processing": r"\bprocessing",
    "refund": r"\brefund",
    "trash": r"\b(?:delet|trash)",
}
# Each topic's name is also what a tool's result holds when it reports such a thing.
_TOPICS = {
    name: re.compile(pattern)
    for name, pattern in {
        **_STATUSES,
        "note": r"\bnotes?\b",
        "coupon": r"\bcoupon",
        "publish": r"\bpublish",
        "price": r"\bprice|\bdiscounted|\bnow [$€£]\d",
        "stock": r"stock|\binventory",
        "address": r"\baddress|\bstreet|\bpostcode|\bbilling email",
        "sent": r"\b(?:re-?)?sen[dt]\b|\be-?mailed|\bnotified",
    }.items()
}
_ALTERED = re.compile(r"\b(?:updated|changed|corrected|adjusted|re-?sent|restocked|successfully)\b")
_MAIL = re.compile(r"mail|notif|confirmation|invoice|receipt|\bnotes?\b|message|details")
_FIGURE = re.compile(r"\d+(?:\.\d+)?")


class Voice(Enum):
    OWN = auto()
    """As in "I've cancelled it", "Done!": only an applied proposal bears it out."""
    RESULT = auto()
    """As in "It has been cancelled": a tool's report bears it out too."""
    PAST = auto()
    """As in "It was cancelled": taken as history, unless a change was just proposed or a tool said otherwise."""


_VOICES = (
    (Voice.OWN, _OWN),
    (Voice.OWN, _NO_SUBJECT),
    (Voice.RESULT, _HEADLINE),
    (Voice.RESULT, _RESULT),
    (Voice.PAST, _PAST),
)


class Claims:
    def __init__(self, applied: Sequence[str], evidence: Evidence) -> None:
        self._applied = [line.casefold() for line in applied]
        self._evidence = evidence
        self.just_proposed = False

    def has_false(self, sentence: str) -> bool:
        text = _QUOTED.sub(self._without_quotation, plain(sentence)).casefold()
        text = re.sub(r"[\"“”]", "", text)
        clauses = [re.sub(r"^[^\w#]+", "", clause).strip() for clause in _CLAUSE_BREAK.split(text)]
        return any(self._is_false(clause) for clause in clauses)

    def _without_quotation(self, quoted: re.Match[str]) -> str:
        return "…" if self._evidence.contains(quoted[1].rstrip(".,")) else quoted[0]

    def _is_false(self, clause: str) -> bool:
        voice = _voice(clause)
        if voice is None:
            return False
        topics, numbers = _topics(clause), order_numbers(clause, self._evidence)
        if self._was_applied(clause, topics):
            return False
        if voice is Voice.OWN:
            return True
        if _HISTORY.search(clause):
            return False
        orders = [order for order in map(self._evidence.order, numbers) if order]
        if orders and all(_reports(order, topics, clause) for order in orders):
            is_alteration = voice is Voice.RESULT and bool(_ALTERED.search(clause))
            return not topics & _STATUSES.keys() and (self.just_proposed or is_alteration)
        if self.just_proposed:
            return True
        if voice is Voice.PAST:
            return bool(orders and topics & _STATUSES.keys()) and not any(
                _reports(order, topics, clause) for order in orders
            )
        is_reported = not orders and any(_reports(result, topics, clause) for result in self._evidence.results)
        return not is_reported or (not topics & _STATUSES.keys() and self._says_more_than_reported(clause))

    def _says_more_than_reported(self, clause: str) -> bool:
        """Any product has a price and any order an address, so a result that holds one shows no change to it."""
        return bool(_ALTERED.search(clause)) or not all(map(self._evidence.contains, _FIGURE.findall(clause)))

    def _was_applied(self, clause: str, topics: set[str]) -> bool:
        figures = _figures(re.sub(r"\bfrom \S+", "", clause))
        if self.just_proposed and not (topics and figures):
            return False
        topics = topics - {"sent"} or topics
        fitting = "\n".join(line for line in self._applied if topics <= _topics(line))
        return bool(fitting) and figures <= _figures(fitting)


def applied_line(plan: Plan) -> str:
    """A summary counts a bulk change's records without naming them, and leaves out new values such as a street.

    Of the values only the figures are taken, or a note that speaks of cancelling would bear out a cancellation.
    """
    values = " ".join(change.after.text for record in plan.records for change in record.changes)
    return " ".join([plan.summary, *(record.entity for record in plan.records), *_FIGURE.findall(values)])


def _voice(clause: str) -> Voice | None:
    if _DONE.search(clause):
        return Voice.OWN
    for voice, pattern in _VOICES:
        for match in pattern.finditer(clause):
            before = clause[max(0, match.start() - 120) : match.start()]
            if pattern is _OWN:
                before = before.rpartition(",")[2]
            if _UNREAL.search(before) or _HEARSAY.search(before) or _OBJECT_NOT_THE_STORE.match(clause, match.end()):
                continue
            if voice is Voice.OWN:
                return voice
            is_about_else = _SUBJECT_NOT_THE_STORE.search(before) and not match[0].endswith(("applied", "refunded"))
            is_rule = voice is Voice.PAST and _CONDITION.search(clause)
            if not (is_about_else or is_rule or clause.endswith("?")):
                return voice
    return None


def _topics(text: str) -> set[str]:
    text = re.sub(r"\bfrom (?:on hold|\S+) to\b", "to", text)
    return {name for name, pattern in _TOPICS.items() if pattern.search(text)}


def _figures(text: str) -> set[Decimal]:
    return set(map(Decimal, _FIGURE.findall(text)))


def _reports(record: ReportedRecord, topics: set[str], clause: str) -> bool:
    def holds(topic: str) -> bool:
        if topic == "sent":
            # Every order's log says that an email was sent, which shows nothing about the parcel.
            if _MAIL.search(clause):
                return bool(re.search(r"\bsent\b|emailed", record.text))
            return "completed" in record.statuses or bool(record.fields & {"tracking", "shipped"})
        if topic == "refund" and record.fields & {"refunded", "refunds", "returns"}:
            return True
        if topic in _STATUSES:
            return any(topic in status for status in record.statuses)
        return topic in record.text

    return bool(topics) and all(map(holds, topics))
