"""Driving the Chat page in Chromium."""

from playwright.sync_api import expect

PATIENT = {"timeout": 60_000}


def type_message(page, text):
    box = page.get_by_test_id("stChatInputTextArea")
    expect(box).to_have_count(1, **PATIENT)  # A box that is being replaced stays until the run ends.
    box.fill(text)
    box.press("Enter")


def ask(page, text):
    """Send a message that is not the same as the last, and give its turn once it has ended."""
    type_message(page, text)
    asked = page.locator("[class*=st-key-asked-]").last
    expect(asked).to_have_text(text, **PATIENT)
    id = asked.get_attribute("class").partition("st-key-asked-")[2].split()[0]
    page.locator(f".st-key-closing-{id}").wait_for()
    return page.locator(f".st-key-turn-{id}")


def go(page, name):
    page.get_by_test_id("stTopNavLink").filter(has_text=name).last.click()


def open_pane(card, name):
    pane = card.get_by_test_id("stButtonGroup").get_by_text(name, exact=True)
    unfold = card.get_by_role("button", name="More actions").first
    expect(pane.or_(unfold).first).to_be_visible(**PATIENT)
    if not pane.count():
        unfold.click()
    pane.click()


def choose(card, label, option):
    card.get_by_role("combobox", name=label).click()
    card.page.get_by_role("option", name=option, exact=True).click()


def propose_and_confirm(card):
    applied = card.get_by_text("Approved by").or_(card.get_by_text("Confirmed by"))
    before = applied.count()
    card.get_by_role("button", name="Propose on").click()
    card.get_by_role("button", name="Confirm on").click()
    expect(applied).to_have_count(before + 1, **PATIENT)
