import gc
import logging
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlmodel import select

from tests.support.team import add_account
from tests.support.toolbox import Toolbox
from woo_assist.agent.tools import WriteTool
from woo_assist.db.tables.access import AuditRow
from woo_assist.db.tables.stores import StoreRow
from woo_assist.errors import Conflict, InvalidInput, NotAllowed, NotFound
from woo_assist.stores.report import CheckFailed, Fault


def rows(console, table):
    with console.services.db.read() as session:
        return session.exec(select(table)).all()


def shop_row(console):
    return next(row.model_dump() for row in rows(console, StoreRow) if row.slug == "shop")


def actions(console):
    return [row.action for row in sorted(rows(console, AuditRow), key=lambda row: row.at)]


def test_a_real_store_needs_the_admin_account_first(console, shop, host):
    with pytest.raises(Conflict, match="woo-assist user add NAME --role admin"):
        console.as_user().stores.add("shop", shop.url, shop.key, shop.secret)
    assert not host.requests


@pytest.mark.parametrize("folder", ["", "/outlet"])
def test_a_store_connects_as_it_was_pasted(stores, shop, host, folder):
    if folder:
        host.on().subfolder(folder)
    added = stores.add(" Shop ", f" {shop.url.upper()}{folder}/wp-admin/ ", f" {shop.key} ", f"{shop.secret}\n")
    assert (added.store.slug, added.store.url, added.store.can_write) == ("shop", shop.url + folder, True)
    assert stores.why_ineligible("SHOP") is None
    assert stores.details("shop").report == added.report


def test_an_application_password_connects(stores, shop):
    added = stores.add("", shop.url, shop.user, f" {shop.application_password} ")
    assert (added.store.slug, added.uses_rest_key, added.store.can_write) == ("127-0-0-1", False, True)


def test_a_read_only_store_is_offered_no_write_tools(console, stores, shop):
    stores.add("shop", shop.url, shop.read_key, shop.read_secret)
    with console.services.db.read() as session:
        tools = console.services.toolsets.of(session, console.as_user("admin").account.me(), "shop").tools()
    assert tools
    assert not any(isinstance(tool, WriteTool) for tool in tools)


def test_a_failed_add_saves_nothing(console, stores, shop):
    with pytest.raises(CheckFailed, match="secret is wrong"):
        stores.add("shop", shop.url, shop.key, "cs_wrong")
    assert [each.store.slug for each in stores.overview()] == ["demo"]
    assert actions(console) == []


@pytest.mark.parametrize("slug", ["shop", "demo"])
def test_a_name_in_use_is_refused(connected, shop, slug):
    with pytest.raises(Conflict, match="already a store"):
        connected.add(slug, shop.url, shop.key, shop.secret)


def test_an_address_is_connected_once(connected, shop, host):
    with pytest.raises(Conflict, match="already connected, as shop"):
        connected.add("twin", f"{shop.url}/wp-admin/", shop.user, shop.application_password)
    outlet = host.on().subfolder("/outlet")
    connected.add("outlet", f"{shop.url}/outlet", shop.key, shop.secret)
    outlet.remove()
    with pytest.raises(Conflict, match="already connected, as shop"):
        connected.edit("outlet", url=shop.url, key=shop.key, secret=shop.secret)
    connected.remove("shop")
    assert connected.add("twin", shop.url, shop.key, shop.secret).store.slug == "twin"


@pytest.mark.parametrize("change", ["edit", "remove"])
def test_replaced_credentials_are_not_kept_in_memory(console, connected, shop, change):
    row = next(row for row in rows(console, StoreRow) if row.slug == "shop")
    old = weakref.ref(console.services.directory.connection(row).credentials)
    connected.check("shop")
    if change == "edit":
        connected.edit("shop", key=shop.read_key, secret=shop.read_secret)
    else:
        connected.remove("shop")
    gc.collect()
    assert old() is None


def test_of_two_adds_at_once_one_wins(console, stores, shop):
    with ThreadPoolExecutor() as pool:
        adds = [pool.submit(stores.add, "shop", shop.url, shop.key, shop.secret) for _ in range(2)]
    assert {type(add.exception()) for add in adds} == {type(None), Conflict}
    assert actions(console) == ["store.added"]


def test_credentials_are_in_no_row_log_error_or_view(console, stores, shop, host, caplog):
    caplog.set_level(logging.DEBUG)
    stores.add("shop", shop.url, shop.key, shop.secret, key_in_query=True)
    host.on("GET", "orders").redirect("https://www.shop.example")
    with pytest.raises(CheckFailed) as caught:
        stores.edit("shop", key=shop.key, secret=shop.secret)
    seen = [caught.value, stores.check("shop"), stores.overview(), rows(console, StoreRow), rows(console, AuditRow)]
    # uvicorn's records are the access log of the shop's own host.
    text = repr([seen, [record.getMessage() for record in caplog.records if not record.name.startswith("uvicorn")]])
    assert shop.key not in text
    assert shop.secret not in text


def test_an_edit_takes_effect_and_keeps_what_was_not_given(connected, shop, host):
    connected.set_options("shop", two_person=True)
    assert not connected.edit("shop", key=shop.read_key, secret=shop.read_secret).store.can_write
    edited = connected.edit("shop", url=f"{shop.url}/", key_in_query=True)
    assert (edited.key_in_query, edited.store.options.two_person) == (True, True)
    host.clear()
    connected.check("shop")
    assert host.writes[0].query["consumer_key"] == shop.read_key


def test_a_failed_edit_keeps_what_was_stored(console, connected):
    before = shop_row(console)
    with pytest.raises(CheckFailed):
        connected.edit("shop", key="ck_unknown", secret="cs_unknown")
    assert shop_row(console) == before


def test_stored_credentials_are_never_sent_to_a_new_address(connected, shop, host):
    host.on().subfolder("/new")
    for half in ({}, {"key": shop.key}, {"secret": shop.secret}):
        with pytest.raises(InvalidInput, match=r"typed again|Give both"):
            connected.edit("shop", url=f"{shop.url}/new", **half)
    assert not host.requests
    assert connected.edit("shop", url=f"{shop.url}/new", key=shop.key, secret=shop.secret).store.url.endswith("/new")


def test_a_store_removed_during_an_edit_does_not_get_its_credentials_back(console, connected, host):
    gate = host.on("WRITE").hold_before()
    with ThreadPoolExecutor() as pool:
        edit = pool.submit(connected.edit, "shop", key_in_query=True)
        gate.wait()
        connected.remove("shop")
        gate.release()
    assert isinstance(edit.exception(), Conflict)
    assert shop_row(console)["credentials"] is None


def test_a_failed_check_says_why_until_one_passes(connected, host):
    host.on().plain_permalinks()
    assert connected.check("shop").problem.fault is Fault.PLAIN_PERMALINKS
    assert "Settings > Permalinks" in connected.why_ineligible("shop")
    assert connected.get("shop").profile.currency.code == "USD"
    host.clear()
    assert connected.check("shop").usable
    assert connected.why_ineligible("shop") is None


def test_disabling_and_enabling(console, connected):
    for _ in range(2):
        connected.set_enabled("shop", False)
    assert "is disabled" in connected.why_ineligible("shop")
    connected.set_enabled("shop", True)
    assert connected.why_ineligible("shop") is None
    assert actions(console) == ["store.added", "store.disabled", "store.enabled"]


def test_a_removed_store_keeps_its_name_for_its_own_address(console, connected, shop):
    connected.remove("shop")
    assert shop_row(console)["credentials"] is None
    assert [store.slug for store in connected.list()] == ["demo"]
    assert connected.get("shop").removed
    for action in (connected.check, connected.edit, connected.remove):
        with pytest.raises(Conflict, match="has been removed"):
            action("shop")
    with pytest.raises(Conflict, match="history of a removed store"):
        connected.add("shop", f"{shop.url}/other", shop.key, shop.secret)
    assert connected.add("shop", f"{shop.url}/", shop.key, shop.secret).why_ineligible is None


def test_the_demo_store_can_be_reset_but_not_edited_or_removed(console, stores):
    for action in (stores.edit, stores.remove):
        with pytest.raises(Conflict, match="disabled or reset"):
            action("demo")
    demo = console.demo_store()
    with Toolbox(demo.url, demo.key, demo.secret) as box:
        box.api.put("wc/v3/settings/general/woocommerce_currency", json={"value": "EUR"})
    assert stores.check("demo").profile.currency.code == "EUR"
    stores.reset_demo()
    assert stores.get("demo").profile.currency.code == "USD"


def test_others_see_only_their_stores_and_manage_none(console, connected, shop):
    theirs = add_account(console, "approver", "approver", ["shop"]).stores
    assert [store.slug for store in theirs.list()] == ["shop"]
    assert "not been granted" in theirs.why_ineligible("demo")
    with pytest.raises(NotFound):
        theirs.get("demo")
    for action in (
        theirs.overview,
        theirs.reset_demo,
        lambda: theirs.details("shop"),
        lambda: theirs.add("new", shop.url, shop.key, shop.secret),
        lambda: theirs.edit("shop"),
        lambda: theirs.check("shop"),
        lambda: theirs.set_enabled("shop", False),
        lambda: theirs.remove("shop"),
        lambda: theirs.set_options("shop", two_person=True),
    ):
        with pytest.raises(NotAllowed, match="admin role"):
            action()


def test_options_changed_at_once_are_all_kept(console, stores):
    changes = {"two_person": True, "writes_paused": True, "preferred_model": "small", "instructions": "Be brief."}
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: stores.set_options("demo", **{name: changes[name]}), changes))
    assert stores.get("demo").options.model_dump(exclude_defaults=True, exclude={"rules"}) == changes
    assert actions(console) == ["store.options_changed"] * 4


@pytest.mark.parametrize("bad", [{"colour": "red"}, {"write_rules": {"orders_update": "maybe"}}])
def test_a_bad_option_is_named(stores, bad):
    with pytest.raises(InvalidInput, match=next(iter(bad))):
        stores.set_options("demo", **bad)
