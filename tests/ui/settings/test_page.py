from decimal import Decimal

import pytest

from tests.support.endpoint import ScriptedEndpoint, call, say
from tests.support.pages import PASSWORD, open_page, run_as
from tests.support.team import add_account, make_environment, tune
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
    field(at.number_input, "time-limits:confirm_minutes").set_value(45)
    field(at.button_group, "team-rules:products_update").set_value("straight_through")
    at.button(key="team-rules:save").click()
    click(at, "time-limits:save")
    now = settings(team)
    assert (now.confirm_minutes, now.review_hours) == (45, 24)
    assert now.write_rules == {"coupons_create": "off", "products_update": "straight_through"}
    assert field(at.number_input, "time-limits:review_hours").value == 24


def test_a_value_out_of_range_is_named_and_kept_in_the_form(team):
    at = open_tab(team, "Policy")
    field(at.number_input, "time-limits:review_hours").set_value(9999)
    assert literal("Hours to review: the value must be less than or equal to 720.") == click(at, "time-limits:save")
    assert (settings(team).review_hours, field(at.number_input, "time-limits:review_hours").value) == (72, 9999)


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
        field(at.number_input, "retention:event_retention_days").set_value(days)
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


def test_the_monthly_cap_is_set_and_cleared(with_model):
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
