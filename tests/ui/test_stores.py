import pytest

from tests.support.pages import open_page
from tests.support.team import add_account, add_store
from woo_assist.db.tables.stores import StoreRow
from woo_assist.ui.stores.listing import PAGE_SIZE
from woo_assist.ui.text import literal


def field(at, label):
    return next(box for box in at.text_input if box.label == label)


def submit(at, button, **typed):
    for label, value in typed.items():
        field(at, label.replace("_", " ")).set_value(value)
    return next(each for each in at.button if each.label == button).click().run()


def listed(at):
    return [button.key.removeprefix("stores:open:") for button in at.button if button.label == "Open"]


@pytest.fixture
def shop_page(team):
    return lambda **state: open_page(team, "stores", "admin", state=state).button("stores:open:shop").click().run()


def test_connecting_starts_with_the_admin_account(console):
    at = open_page(console, "stores").button("stores:new").click().run()
    assert "Create the admin account first" in at.info[0].value
    assert not at.text_input


def test_a_failed_add_keeps_what_was_typed_but_the_secrets(console, shop):
    admin = add_account(console, "admin", "admin")
    at = open_page(console, "stores", "admin").button("stores:new").click().run()
    submit(
        at, "Check and connect", Address=shop.url, Short_name="north", Consumer_key=shop.key, Consumer_secret="cs_no"
    )
    assert "secret is wrong" in at.error[0].value
    assert [box.value for box in at.text_input] == [shop.url, "north", "", ""]
    assert shop.key not in repr(at.session_state)

    submit(at, "Check and connect", Consumer_key=shop.key, Consumer_secret=shop.secret)
    assert not at.error
    assert literal("America/Los_Angeles") in [text.value for text in at.markdown]
    assert admin.stores.why_ineligible("north") is None
    assert shop.secret not in repr(at.session_state)


def test_a_new_address_needs_the_credentials_again(team, shop, shop_page):
    at = shop_page()
    at.session_state["stores:tab:shop"] = "Address and credentials"
    at.run()
    at.session_state["stores:tab:shop"] = "Address and credentials"
    submit(at, "Check and save", Address=f"{shop.url}/new")
    assert "typed again" in at.error[0].value
    assert field(at, "Address").value == f"{shop.url}/new"
    assert team.as_user("admin").stores.get("shop").url == shop.url


def test_a_failed_check_stays_on_the_page_with_its_fix(shop_page, host):
    host.on().plain_permalinks()
    shop_page().button("stores:check:shop").click().run()
    assert all(words in shop_page().error[0].value for words in ("cannot be used", "plain permalinks", "What to do"))


def test_disable_enable_remove_and_connect_again(team, shop, shop_page):
    stores, at = team.as_user("admin").stores, shop_page()
    at.button("stores:disable:shop").click().run()
    assert not stores.get("shop").enabled
    at.button("stores:enable:shop").click().run()
    at.button("stores:remove:shop").click().run()
    assert stores.why_ineligible("shop") is None
    at.button("stores:confirm-removal:shop").click().run()
    assert listed(at) == ["demo"]

    at.segmented_control("stores:filter").set_value("Removed").run().button("stores:open:shop").click().run()
    submit(at, "Check and connect again", Consumer_key=shop.key, Consumer_secret=shop.secret)
    assert stores.why_ineligible("shop") is None


def test_a_hundred_stores_are_paged_searched_and_filtered_without_asking_any(team, host):
    with team.services.db.write() as session:
        shop = session.get_one(StoreRow, "shop").model_dump()
        for number in range(100):
            own = {"slug": f"s{number:02}", "problem": "Wrong key." if number == 57 else None}
            session.add(StoreRow(**shop | own | {"profile": shop["profile"] | {"name": f"Outlet [{number:02}]"}}))
    host.clear()
    at = open_page(team, "stores", "admin")
    assert len(listed(at)) == PAGE_SIZE
    assert listed(at.text_input("stores:search").set_value(" [93] OUTLET").run()) == ["s93"]
    at.text_input("stores:search").set_value("")
    assert listed(at.segmented_control("stores:filter").set_value("Needs attention").run()) == ["s57"]
    assert not host.requests


def test_plugin_tools_are_asked_for_again_after_a_change_of_credentials(team, shop):
    def plugin_tools():
        return open_page(team, "stores", "admin", query={"store": "shop"}, state={"stores:tab:shop": "Plugin tools"})

    assert "connected by REST key" in plugin_tools().info[0].value
    team.as_user("admin").stores.edit("shop", key=shop.user, secret=shop.application_password)
    at = plugin_tools()
    assert (list(at.info), "Turn on" in [button.label for button in at.button]) == ([], True)


def on_tab(at, tab):
    """AppTest forgets the open tab at each run."""
    at.session_state["stores:tab:shop"] = tab
    return at


def test_instructions_saved_meanwhile_are_shown_beside_what_was_typed(team, shop_page):
    stores, at = team.as_user("admin").stores, on_tab(shop_page(), "Instructions").run()
    stores.set_options("shop", instructions="Returns are free.")
    at.text_area[0].set_value("Be brief.")
    submit(on_tab(at, "Instructions"), "Save")
    assert (at.code[0].value, at.text_area[0].value) == ("Returns are free.", "Be brief.")
    assert stores.get("shop").options.instructions == "Returns are free."
    at.text_area[0].set_value("Returns are free. Be brief.")
    submit(on_tab(at, "Instructions"), "Save")
    assert stores.get("shop").options.instructions == "Returns are free. Be brief."


def test_another_kind_of_credentials_has_to_be_typed(shop_page):
    tab = "Address and credentials"
    at = on_tab(shop_page(), tab).run()
    on_tab(at, tab).segmented_control[0].set_value("Application password").run()
    assert field(at, "WordPress user").placeholder != "Unchanged"
    submit(on_tab(at, tab), "Check and save")
    assert ("type the new user and application password" in at.error[0].value, list(at.toast)) == (True, [])


def test_stores_that_share_a_name_are_told_apart_wherever_they_are_named(team, shop):
    add_store(team, "twin", shop, writes_paused=True)
    admin = team.as_user("admin")
    own = admin.stores.get("twin").own_name
    names = {slug: f"{own} ({slug})" for slug in ("demo", "shop", "twin")}
    assert {store.slug: store.name for store in admin.stores.list()} == names
    assert admin.approvals.overview().stores == admin.telemetry.inventory().stores == names
    assert admin.banner.read().switches.paused_stores == (names["twin"],)
    assert admin.chat.ask("shop", "/note 1042 Rang").proposals[0].store_name == names["shop"]
    searched = admin.search.progress(admin.search.start("1042"), wait_seconds=60)
    assert {answer.store.name for answer in searched.answers} == {names["shop"], names["twin"]}
    admin.stores.remove("twin")
    admin.stores.remove("shop")
    assert (admin.stores.get("demo").name, admin.stores.get("twin").name) == (own, names["twin"])
