from decimal import Decimal
from pathlib import Path

import pytest

import woo_assist
from tests.support.endpoint import ScriptedEndpoint, call, say
from tests.support.pages import PASSWORD, open_page, run_as
from tests.support.team import add_account, make_environment, tune
from woo_assist.access.audit_log import AuditFilter
from woo_assist.console import Console
from woo_assist.settings.tuning import Price
from woo_assist.ui.text import literal


def open_tab(console, tab, user="admin"):
    at = open_page(console, "settings", user, query={"tab": tab})
    assert (list(at.exception), list(at.error)) == ([], [])
    return at


def field(widgets, prefix):
    [widget] = [widget for widget in widgets if (widget.key or "").startswith(f"{prefix}:")]
    return widget


def click(at, key):
    at.button(key=key).click().run()
    assert not at.exception
    return " ".join(shown.value for shown in [*at.toast, *at.error])


def settings(console):
    return console.as_user("admin").admin.settings()


@pytest.fixture
def endpoint():
    with ScriptedEndpoint(models=("large", "small")) as endpoint:
        yield endpoint


@pytest.fixture
def with_model(environment, endpoint):
    with Console(environment=make_environment(environment.home, chat_url=endpoint.url, chat_model="small")) as console:
        add_account(console, "admin", "admin")
        yield console


def settings_alone():
    from woo_assist.ui.settings.page import show_settings

    show_settings()


def test_the_page_itself_refuses_others(team):
    at = run_as(team, "approver", settings_alone)
    assert "needs the admin role" in at.error[0].value
    assert not at.tabs


def test_switches(team):
    at = open_tab(team, "Switches")
    click(at, "models_enabled:False")
    click(at, "writes_paused:True")
    assert (settings(team).models_enabled, settings(team).writes_paused, len(at.warning)) == (False, True, 2)
    click(at, "models_enabled:True")
    click(at, "writes_paused:False")
    at.selectbox(key="store-to-pause").select("shop").run()
    click(at, "pause:shop")
    assert team.as_user("admin").stores.get("shop").options.writes_paused
    click(at, "resume:shop")
    assert not at.warning


def test_a_form_left_open_does_not_undo_a_colleagues_change(team):
    at = open_tab(team, "Policy")
    tune(team, review_hours=24, write_rules={"coupons_create": "off"})
    field(at.text_input, "time-limits:confirm_minutes").set_value("45")
    assert "changed meanwhile in its other fields stays" in click(at, "time-limits:save")
    field(at.button_group, "team-rules:products_update").set_value("straight_through")
    click(at, "team-rules:save")
    now = settings(team)
    assert (now.confirm_minutes, now.review_hours) == (45, 24)
    assert now.write_rules == {"coupons_create": "off", "products_update": "straight_through"}
    assert field(at.text_input, "time-limits:review_hours").value == "24"


def test_a_save_over_a_colleagues_change_shows_both_and_takes_a_second_press(team):
    at = open_tab(team, "Policy")
    tune(team, review_hours=24)
    field(at.text_input, "time-limits:review_hours").set_value("48")
    assert "Nothing was saved" in click(at, "time-limits:save")
    assert "“Hours to review” was changed" in at.warning[0].value
    assert (at.code[0].value, field(at.text_input, "time-limits:review_hours").value) == ("24", "48")
    tune(team, review_hours=12)
    assert "Nothing was saved" in click(at, "time-limits:save")
    assert (at.code[0].value, settings(team).review_hours) == ("12", 12)
    assert "Saved" in click(at, "time-limits:save")
    assert (settings(team).review_hours, list(at.warning)) == (48, [])


def test_a_form_that_is_come_back_to_opens_on_what_is_stored(team):
    at = open_tab(team, "Policy")
    at.selectbox(key="policy-scope").select("shop").run()
    tune(team, review_hours=24)
    at.selectbox(key="policy-scope").select("(team)").run()
    assert (field(at.text_input, "time-limits:review_hours").value, list(at.warning)) == ("24", [])


def test_two_people_alone_is_saved_and_logged_in_plain_words(team):
    at = open_tab(team, "Policy")
    at.selectbox(key="policy-scope").select("shop").run()
    field(at.toggle, "rules-of-shop:two_person").set_value(True)
    assert click(at, "rules-of-shop:save").startswith("Saved")
    team.as_user("admin").stores.set_options(
        "shop", writes_paused=True, write_rules={"coupons_create": "straight_through"}
    )
    newest, first = open_tab(team, "Audit log").dataframe[0].value.to_dict("records")[:2]
    assert (first["Detail"], first["When"][-4:]) == ("Two people: off → on", " UTC")
    assert newest["Detail"].endswith(": unset → straight through; Pause of writes: off → on")
    assert "_" not in newest["Detail"]


def test_a_store_s_notes_of_who_changed_an_order_are_turned_off(team):
    at = open_tab(team, "Policy")
    at.selectbox(key="policy-scope").select("shop").run()
    field(at.toggle, "rules-of-shop:order_notes").set_value(False)
    assert click(at, "rules-of-shop:save").startswith("Saved")
    assert not team.as_user("admin").stores.get("shop").options.order_notes


def test_a_dialog_opens_on_what_is_stored(team):
    at = open_tab(team, "Users")
    click(at, "edit:viewer")
    at.radio[0].set_value("approver")
    click(at, "edit:viewer")
    assert at.radio[0].value == "viewer"
    click(at, "add-user")
    field(at.text_input, "new-password").set_value(PASSWORD)
    click(at, "add-user")
    assert field(at.text_input, "new-password").value == ""


def test_no_dialog_is_made_without_the_helper_that_opens_it_again():
    sources = Path(woo_assist.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if "st.dialog" in path.read_text()] == ["dialogs.py"]


def test_a_user_with_no_way_in_is_marked(team):
    admin = team.as_user("admin").admin
    admin.add_user("bob", "agent", None, email="bob@example.com")
    admin.add_user("cat", "agent", PASSWORD)
    marked = {line.value[2:5] for line in open_tab(team, "Users").markdown if "Needs a password" in line.value}
    assert marked & {"bob", "cat"} == {"bob"}


def test_new_entries_do_not_push_what_was_read_onto_the_audit_logs_next_page(team):
    admin = team.as_user("admin").admin
    for hours in range(1, 53):
        admin.change_settings(review_hours=hours)
    at = open_tab(team, "Audit log")
    assert at.dataframe[0].value["Detail"].iloc[-1] == "2 → 3"
    admin.change_settings(review_hours=99)
    at.session_state[f"audit-page:{AuditFilter()}"] = 2
    assert at.run().dataframe[0].value["Detail"].iloc[0] == "1 → 2"


def test_a_value_out_of_range_is_named_and_kept_in_the_form(team):
    at = open_tab(team, "Policy")
    field(at.text_input, "time-limits:review_hours").set_value("9999")
    assert literal("Hours to review: the value must be less than or equal to 720.") == click(at, "time-limits:save")
    assert (settings(team).review_hours, field(at.text_input, "time-limits:review_hours").value) == (72, "9999")


def test_a_stores_own_policy_is_set_and_cleared(team):
    stores = team.as_user("admin").stores
    at = open_tab(team, "Policy")
    at.selectbox(key="policy-scope").select("shop").run()
    field(at.button_group, "rules-of-shop:products_update").set_value("off")
    field(at.toggle, "rules-of-shop:two_person").set_value(True)
    click(at, "rules-of-shop:save")
    options = stores.get("shop").options
    assert (options.write_rules, options.two_person) == ({"products_update": "off"}, True)
    field(at.button_group, "rules-of-shop:products_update").set_value("(team)")
    click(at, "rules-of-shop:save")
    assert (stores.get("shop").options.write_rules, stores.get("shop").options.two_person) == ({}, True)


def test_retention_is_set_and_cleared(team):
    at = open_tab(team, "Memory")
    for days in 30, None:
        field(at.text_input, "retention:event_retention_days").set_value(str(days or ""))
        click(at, "retention:save")
        assert settings(team).event_retention_days == days


def test_a_model_is_chosen_and_checked(with_model, endpoint):
    at = open_tab(with_model, "Models")
    assert field(at.selectbox, "feature-models:summary").options == ["large", "small"]
    for model in "large", None:
        field(at.selectbox, "feature-models:summary").set_value(model)
        click(at, "feature-models:save")
        assert settings(with_model).feature_models.get("summary") == model
    endpoint.script(call("orders_get", order="1042"), say("Order 1042 is processing."))
    click(at, "check-model")
    assert at.success[0].value == "small can be used."


def test_with_no_model_set_one_is_listed_checked_and_used_at_once(environment, endpoint):
    with Console(environment=make_environment(environment.home, chat_url=endpoint.url, chat_api="ollama")) as console:
        add_account(console, "admin", "admin")
        at, admin = open_tab(console, "Models"), console.as_user("admin")
        assert at.selectbox(key="model-to-check:None").options == ["large", "small"]
        at.selectbox(key="model-to-check:None").select("large").run()
        endpoint.script(call("orders_get", order="1042"), say("Order 1042 is processing."), say("Hello."))
        click(at, "check-model")
        assert (at.success[0].value, admin.models.default()) == ("large can be used.", None)
        click(at, "use-model")
        assert admin.models.ask("chat", "Hi") == "Hello."
        assert endpoint.requests[-1].body["model"] == "large"
        click(at, "clear-model")
        assert "No model is connected" in admin.models.why_off()


def test_the_monthly_cap_is_set_and_cleared(with_model):
    with_model.as_user("admin").admin.change_settings(prices={"small": {"prompt": 0, "completion": 0}})
    at = open_tab(with_model, "Models")
    for typed, answer, cap in (
        ("0", "greater than 0", None),
        ("$19,99", "Saved", Decimal("19.99")),
        (" ", "Saved", None),
    ):
        field(at.text_input, "monthly-cap:monthly_cap").set_value(typed)
        assert answer in click(at, "monthly-cap:save")
        assert settings(with_model).monthly_cap == cap


def test_prices_fields_and_headers(with_model):
    at = open_tab(with_model, "Models")
    at.selectbox(key="price-model").select("large")
    at.text_input(key="price-in").set_value("0,075")
    at.text_input(key="price-out").set_value("free")
    assert "free is not an amount" in click(at, "set-price")
    at.text_input(key="price-out").set_value("€10")
    assert "is not in USD" in click(at, "set-price")
    at.text_input(key="price-out").set_value(" $10 ")
    at.text_input(key="price-cached").set_value("0.01")
    click(at, "set-price")
    assert settings(with_model).prices == {"large": Price(prompt="0.075", completion=10, cached="0.01")}

    for typed, answer in (
        ("{top: 1}", "not JSON"),
        ("[1]", "one JSON object"),
        ('{"a": NaN}', "NaN"),
        ('{"a": null}', "Saved"),
    ):
        field(at.text_area, "extra-fields:extra_fields").set_value(typed)
        assert answer in click(at, "extra-fields:save")
    assert settings(with_model).extra_fields == {"a": None}

    for name in "API-Key", " api-key: ":
        at.text_input(key="header-name").set_value(name)
        at.text_input(key="header-value").set_value("sesame ")
        click(at, "set-header")
    assert with_model.services.vault.open_all(settings(with_model).extra_headers) == {"api-key": "sesame"}
    assert "sesame" not in [widget.value for widget in at.text_input] + " ".join(text.value for text in at.text).split()
    click(at, "remove:extra_headers:api-key")
    assert settings(with_model).extra_headers == {}


def test_the_first_account_ends_the_demo_tab(console):
    at = open_page(console, "settings")
    at.text_input(key="first-name").set_value("Ann")
    at.text_input(key="first-password").set_value(PASSWORD)
    at.text_input(key="first-password-again").set_value("something else")
    assert "passwords differ" in click(at, "create-first")
    at.text_input(key="first-password-again").set_value(PASSWORD)
    click(at, "create-first")
    assert "signed out" in at.info[0].value
    assert console.as_user("ann").account.me().role == "admin"


def test_the_audit_log_is_searched(team):
    team.as_user("admin").admin.change_settings(review_hours=24, summaries=True)
    at = open_tab(team, "Audit log")
    at.text_input(key="audit-words").set_value("hours").run()
    [row] = at.dataframe[0].value.to_dict("records")
    assert (row["Who"], row["What"], row["Detail"]) == ("admin", "Setting changed", "72 → 24")
    at.text_input(key="audit-words").set_value("nothing like it").run()
    assert at.info[0].value == "No entry matches these filters."
