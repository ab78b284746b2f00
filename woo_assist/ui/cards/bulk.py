"""Ticking rows of a list of orders, and making one proposal for them."""

from collections.abc import Sequence
from dataclasses import dataclass

import streamlit as st

from woo_assist.errors import InvalidInput, SignedOut, WooAssistError
from woo_assist.phrases import counted
from woo_assist.shop.status import Statuses
from woo_assist.tools.orders.bulk_update import OrdersBulkUpdate
from woo_assist.ui.cards.place import Place
from woo_assist.ui.cards.proposing import made_on, show_made
from woo_assist.ui.session import guarded, staff
from woo_assist.ui.streamlit_internals import DeltaGenerator
from woo_assist.ui.text import literal
from woo_assist.woo.orders import CORE_STATUSES

_TICK_BOX_WIDTH = 14


@dataclass(frozen=True)
class TickedOrders:
    """Of one store's orders. It draws nothing for someone who may not change them."""

    place: Place
    numbers: dict[str, str]
    """The listed orders' numbers, by id."""

    @property
    def _key(self) -> str:
        return f"bulk-{self.place.key}"

    @property
    def _is_offered(self) -> bool:
        return len(self.numbers) > 1 and bool(self.place.read) and OrdersBulkUpdate.tool in self.place.reach.writes

    @property
    def is_in_use(self) -> bool:
        return bool(made_on(self._key)) or any(st.session_state.get(f"{self._key}-{id}") for id in self.numbers)

    def row(self, id: str) -> DeltaGenerator:
        """Where to draw an order's row: beside its tick box."""
        if not self._is_offered:
            return st.container(gap="xxsmall")
        if id not in self.numbers:
            with st.container(horizontal=True, wrap=False, gap="xxsmall"):
                st.space(_TICK_BOX_WIDTH)
                return st.container(gap="xxsmall")
        with st.container(horizontal=True, wrap=False, gap="xxsmall", key=f"pick-row-{self._key}-{id}"):
            label = literal(f"Select order #{self.numbers[id]}")
            st.checkbox(label, key=f"{self._key}-{id}", label_visibility="collapsed")
            return st.container(gap="xxsmall")

    def show(self) -> Sequence[str]:
        """Under the rows. Gives the ids of the proposals that it drew."""
        if not self._is_offered:
            return show_made(self.place, self._key)
        ticked = [id for id in self.numbers if st.session_state.get(f"{self._key}-{id}")]
        with st.container(horizontal=True, vertical_alignment="center"):
            label, tick = ("Clear", False) if ticked else (f"Select all {len(self.numbers)}", True)
            st.button(label, key=f"{self._key}-all", type="tertiary", size="small", on_click=self._tick, args=(tick,))
            if ticked:
                self._controls(ticked)
        if refusal := st.session_state.pop(f"{self._key}-refusal", None):
            st.error(literal(refusal), icon=":material/error:")
        return show_made(self.place, self._key)

    def _controls(self, ticked: list[str]) -> None:
        profile = self.place.store.profile
        statuses = Statuses((profile and profile.statuses) or dict.fromkeys(CORE_STATUSES, ""))
        st.selectbox(
            "Status for the selected orders",
            statuses.settable,
            None,
            statuses.name,
            key=f"{self._key}-status",
            placeholder=f"New status for {counted(len(ticked), 'order')}",
            label_visibility="collapsed",
            width=240,
        )
        label = f"Propose on {literal(self.place.store.name)}"
        st.button(label, key=f"{self._key}-propose", type="primary", on_click=guarded(self._propose), args=(ticked,))

    def _tick(self, ticked: bool) -> None:
        st.session_state.update({f"{self._key}-{id}": ticked for id in self.numbers})

    def _propose(self, ticked: list[str]) -> None:
        try:
            if not (status := st.session_state[f"{self._key}-status"]):
                raise InvalidInput("Choose the new status.")
            proposal = staff().approvals.propose(
                self.place.store.slug,
                OrdersBulkUpdate.call(orders=[f"id:{id}" for id in ticked], status=status),
                words=f"{counted(len(ticked), 'order')} selected in a list",
                conversation_id=self.place.conversation_id,
                turn_id=self.place.turn_id,
            )
        except SignedOut:
            raise
        except WooAssistError as refusal:
            st.session_state[f"{self._key}-refusal"] = str(refusal)
            return
        if proposal.id not in made_on(self._key):
            made_on(self._key).append(proposal.id)
        self._tick(False)
