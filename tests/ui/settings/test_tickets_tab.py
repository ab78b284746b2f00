"""The Tickets tab of Settings."""

from tests.support.pages import open_page
from tests.support.screen import labelled, words


def test_replies_policies_and_the_helpdesk(console):
    at = open_page(console, "settings", query={"tab": "Tickets"})
    at.button(key="reply-edit-Shipped").click().run()
    assert any(text.value.startswith("Hello Ann,\n\nYour order #1042 has shipped.") for text in at.text)

    at.session_state["tickets-part"] = "Store policies"
    at.run().button(key="policy-import").click().run()
    assert "Imported Returns" in words(at)

    at.session_state["tickets-part"] = "Helpdesk"
    labelled(at.run().text_area, "The team's own email addresses").set_value("Help@example.org; example.net")
    labelled(at.button, "Save").click().run()
    assert console.as_user().admin.settings().own_addresses == ("help@example.org", "@example.net")
    assert not at.error
