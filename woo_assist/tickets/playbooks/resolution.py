"""What the playbooks work out for a ticket. It is stored with the reply, so a new field needs a default."""

from datetime import date
from typing import Literal, Self, get_args

from pydantic import Field

from woo_assist.lookup.policies import Passage
from woo_assist.shop.plan import Call
from woo_assist.shop.remedies import Units
from woo_assist.tickets.requests import Kind
from woo_assist.values import Frozen
from woo_assist.woo.money import Currency

WaitsFor = Literal["return", "erasing", "customer"]
Matter = Literal[
    "cancellation",
    "status",
    "billing",
    "exchange",
    "return",
    "refund",
    "replacement",
    "new_order",
    "items",
    "address",
    "email",
    "subscription",
    "tracking",
    "coupon",
]
"""What a change does, in the order that changes are proposed.

Nothing that reads an order's items can be previewed after a change of them. And the store taxes such a change by the
order's address, so that must not have moved yet.
"""
NEED_A_CHECKED_SENDER: tuple[Matter, ...] = ("cancellation", "refund", "subscription")


class Subject(Frozen):
    """What a call and the proposal that it becomes have in common, whoever proposes it."""

    matter: Matter
    record: str
    """A plan's key, such as `order:5310`."""


class Blanks(Frozen):
    """Values for a wording's placeholders. They hold no words of ours, so they serve any language."""

    texts: dict[str, str] = Field(default_factory=dict)
    days: dict[str, date] = Field(default_factory=dict)

    @classmethod
    def of(cls, **values: str | date | None) -> Self:
        return cls(
            texts={name: value for name, value in values.items() if isinstance(value, str)},
            days={name: value for name, value in values.items() if isinstance(value, date)},
        )


class Paragraph(Frozen):
    wording: str
    """Its key in `data/replies.toml`."""
    blanks: Blanks = Blanks()
    identity: str = ""
    """Names what it tells of, such as one refund request, where a reply could come to tell that in two ways."""

    def of(self, *identity: object) -> "Paragraph":
        return self.model_copy(update={"identity": " ".join(map(str, identity))})

    def repeats(self, other: "Paragraph") -> bool:
        return self == other or (bool(self.identity) and self.identity == other.identity)


def say(wording: str, /, **values: str | date | None) -> Paragraph:
    return Paragraph(wording=wording, blanks=Blanks.of(**values))


class PlannedCall(Frozen):
    subject: Subject
    call: Call
    units: dict[int, int] = Field(default_factory=dict)
    """How many of each of the order's lines it deals with, by the line's id."""
    gives: bool = False
    """Whether it gives or promises money or goods."""


class Handling(Frozen):
    """What one playbook makes of one request."""

    opening: tuple[Paragraph, ...] = ()
    calls: tuple[PlannedCall, ...] = ()
    """The reply tells each from the proposal that it becomes, after the opening."""
    lead_in: tuple[Paragraph, ...] = ()
    closing: tuple[Paragraph, ...] = ()
    """These two stand before and after the changes, and are said only while all those proposals stand."""
    notices: tuple[str, ...] = ()
    """For staff."""
    needs_decision: bool = False
    """Staff must choose what to do. The reply has a gap until they propose something or write it."""
    waits_for: WaitsFor | None = None
    unless: tuple[Subject, ...] = ()
    """Changes that would make its paragraphs untrue."""
    is_general: bool = False
    """It says nothing of an order or an account, so anybody may read it."""
    kind: Kind = "other"
    """Set by `work_out`."""

    def noting(self, *notices: str) -> "Handling":
        return self.model_copy(update={"notices": (*self.notices, *notices)})


class QuestionSources(Frozen):
    """All that a model may answer a question from."""

    facts: tuple[str, ...] = ()
    passages: tuple[Passage, ...] = ()


class Resolution(Frozen):
    handlings: tuple[Handling, ...]
    """In the order of the reply."""
    calls: tuple[Call, ...] = ()
    """To propose, in this order."""
    held: tuple[Call, ...] = ()
    """Those that wait until staff have checked the sender."""
    notices: tuple[str, ...] = ()
    """What staff should read before the reply."""
    blanks: Blanks = Blanks()
    """What any wording may say of the order."""
    records: dict[str, str] = Field(default_factory=dict)
    """The number of each order and subscription that the reply may speak of, by its key. A stranger's has none."""
    recipients: tuple[str, ...] = ()
    """The addresses whose coupons it may speak of."""
    currency: Currency = Currency()
    """The order's."""
    store_currency: Currency = Currency()
    language: str = "en"
    """The customer's."""
    sources: QuestionSources = QuestionSources()
    damaged: tuple[Units, ...] = ()
    """What the customer says arrived damaged, whatever is done about it."""

    @property
    def holds_order(self) -> bool:
        """Whether its paragraphs say something of an order or an account. See also `BuiltReply.holds_order`."""
        return not all(each.is_general for each in self.handlings)

    @property
    def waits_for(self) -> WaitsFor | None:
        """What the ticket waits for once its reply has gone."""
        awaited = [each.waits_for for each in self.handlings if each.waits_for]
        return min(awaited, key=get_args(WaitsFor).index, default=None)

    @property
    def asks_for_photo(self) -> bool:
        return self._says("photo_please")

    @property
    def asks_for_order(self) -> bool:
        return self._says("which_order")

    def _says(self, wording: str) -> bool:
        return any(paragraph.wording == wording for each in self.handlings for paragraph in each.opening)

    def with_answer(self, text: str) -> "Resolution":
        """With a written answer in place of all that was found for the ticket's questions."""
        asked = [each for each in self.handlings if each.kind == "question"]
        answer = Handling(kind="question", opening=(say("written", answer=text),), is_general=True)
        handlings = (answer if each is asked[0] else each for each in self.handlings) if asked else self.handlings
        kept = tuple(each for each in handlings if each is answer or each.kind != "question")
        notices = (notice for notice in self.notices if not any(notice in each.notices for each in asked))
        check = "A model wrote the answer to the question. Check that it is true."
        return self.model_copy(update={"handlings": kept, "notices": (*notices, check)})
