"""The Tickets tab of Settings."""

from tests.support.pages import open_page
from tests.support.screen import labelled, words


def test_replies_policies_and_the_helpdesk(console):
    at = open_page(console, "settings", query={"tab": "Tickets"})
    at.selectbox(key="paragraph-group").set_value("Delivery").run()
    at.button(key="paragraph-edit-shipped_on").click().run()
    assert "Your order #1042 left us on March 4, 2026." in [text.value for text in at.text]

    at.session_state["tickets-part"] = "Store rules"
    labelled(at.run().text_input, "Days to return").set_value("14 days")
    labelled(at.button, "Save").click().run()
    assert console.as_user().stores.get("demo").options.rules.return_days == 14

    at.session_state["tickets-part"] = "Store policies"
    at.run().button(key="policy-import").click().run()
    assert "Imported Returns" in words(at)

    at.session_state["tickets-part"] = "Helpdesk"
    labelled(at.run().text_area, "The team's own email addresses").set_value("Help@example.org; example.net")
    labelled(at.button, "Save").click().run()
    assert console.as_user().admin.settings().own_addresses == ("help@example.org", "@example.net")
    assert not at.error
