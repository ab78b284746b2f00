"""Testing the webhook, and the messages that it never took."""

from datetime import UTC

import streamlit as st

from woo_assist.ui.session import guarded, notify, staff
from woo_assist.ui.settings.forms import WIDTH, heading
from woo_assist.woo.store_time import zoned_text


@guarded
def show_webhook() -> None:
    status = staff().webhook.status()
    with st.container(border=True, width=WIDTH):
        heading("Webhook", "Reviews, refunds to make and trouble are announced in Slack, Teams or Discord.")
        if status.is_set:
            st.button("Send a test message", key="webhook-test", on_click=_test)
        else:
            st.markdown("There is none. Set `WOO_ASSIST_WEBHOOK_URL`, and start the server again.")
    if status.undelivered:
        with st.container(border=True, width=WIDTH):
            heading("Not delivered", "The console has stopped trying to send these.")
            for each in status.undelivered:
                st.text(f"{zoned_text(each.at, UTC)}. {each.problem}\n{each.text}")
            st.button("Dismiss", key="webhook-dismiss", on_click=_dismiss, args=(status.undelivered[0].id,))


@guarded
def _test() -> None:
    staff().webhook.send_test()
    notify("The webhook took the message. Check that it shows in your channel.")


@guarded
def _dismiss(up_to: int) -> None:
    staff().webhook.dismiss(up_to)
