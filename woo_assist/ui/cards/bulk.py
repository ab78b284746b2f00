"""One proposal for the orders that are selected in a list."""

from collections.abc import Sequence

import streamlit as st

from woo_assist.tools.orders.bulk_update import OrdersBulkUpdate
from woo_assist.tools.orders.statuses import Statuses
from woo_assist.tools.phrases import counted
from woo_assist.ui.cards.forms import propose_on_card, show_refusal
from woo_assist.ui.cards.place import Place
from woo_assist.ui.cards.proposing import show_made
from woo_assist.ui.session import guarded
from woo_assist.ui.text import literal
from woo_assist.woo.orders import CORE_STATUSES


def show_bulk(place: Place, order_ids: Sequence[int], key: str) -> Sequence[str]:
    """The proposals made here stay when nothing is selected any more. Gives their ids."""
    if order_ids and OrdersBulkUpdate.tool in place.reach.writes:
        known = place.store.profile.statuses if place.store.profile else {}
        statuses = Statuses(known or dict.fromkeys(CORE_STATUSES, ""))
        with st.container(horizontal=True, vertical_alignment="bottom", key=f"{key}-controls"):
            label = f"New status for the {counted(len(order_ids), 'selected order')}"
            status = st.selectbox(
                label, statuses.settable, None, statuses.name, key=f"{key}-status", placeholder="Choose", width=280
            )
            st.button(
                f"Propose on {literal(place.store.name)}",
                key=f"{key}-propose",
                type="primary",
                disabled=status is None,
                on_click=_propose,
                args=(place, order_ids, key),
            )
        show_refusal(place, key)
    return show_made(place, key)


@guarded
def _propose(place: Place, order_ids: Sequence[int], key: str) -> None:
    call = OrdersBulkUpdate.call(orders=[f"id:{id}" for id in order_ids], status=st.session_state[f"{key}-status"])
    propose_on_card(lambda: call, f"{counted(len(order_ids), 'order')} selected in a list", place, key)
