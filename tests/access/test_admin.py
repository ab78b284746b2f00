import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.pages import PASSWORD
from tests.support.team import add_account
from woo_assist.access.audit_log import AuditFilter
from woo_assist.access.setting_changes import LABELS
from woo_assist.db.tables.conversations import ConversationRow
from woo_assist.errors import Conflict, InvalidInput, NotAllowed, NotFound, SignedOut, WooAssistError
from woo_assist.settings.tuning import Tuning


def test_the_first_account_can_confirm_what_was_left_open(console):
    demo = console.as_user()
    [left] = demo.chat.ask("demo", "/note 1042 Rang her").proposals
    demo.admin.add_user("ann", "admin", PASSWORD)
    assert console.as_user("ann").approvals.approve(left.id).state == "applied"


def test_the_first_account_is_an_admin_who_inherits_the_conversations(console, clock):
    with console.services.db.write() as session:
        times = {"created_at": clock(), "updated_at": clock()}
        session.add(ConversationRow(id="c1", store="demo", owner="demo", title="Hello", source="web", **times))
    demo = console.as_user().admin
    for role, password in ("agent", PASSWORD), ("admin", None):
        with pytest.raises(InvalidInput, match="first account must be an admin with a password"):
            demo.add_user("ann", role, password, email="ann@example.com")
    demo.add_user(" Ann ", "Admin", PASSWORD)
    with console.services.db.read() as session:
        assert session.get_one(ConversationRow, "c1").owner == "ann"
    with pytest.raises(SignedOut):
        demo.add_user("eve", "admin", PASSWORD)


def test_a_bad_account_is_refused_with_its_reason(admin):
    admin.set_email("agent", "taken@example.com")
    before = admin.list_users()
    for wrong, kind, reason in [
        ({"name": "DEMO"}, InvalidInput, "reserved"),
        ({"name": "Agent"}, Conflict, "already a user named agent"),
        ({"name": "ann lee"}, InvalidInput, "no spaces"),
        ({"name": ""}, InvalidInput, "A name is"),
        ({"name": "(command line)"}, InvalidInput, "A name is"),
        ({"role": "owner"}, InvalidInput, "The roles are viewer, agent, approver, admin"),
        ({"password": "short"}, InvalidInput, "at least 8"),
        ({"password": "two\nlines here"}, InvalidInput, "line break"),
        ({"password": None}, InvalidInput, "Give a password"),
        ({"stores": ["shop", "nowhere"]}, NotFound, "no store named nowhere"),
        ({"role": "admin", "stores": ["shop"]}, InvalidInput, "An admin has all stores"),
        ({"email": "ann"}, InvalidInput, "not an email address"),
        ({"email": "Taken@example.com"}, Conflict, "agent already has"),
    ]:
        with pytest.raises(kind, match=reason):
            admin.add_user(**{"name": "ann", "role": "agent", "password": PASSWORD} | wrong)
    assert admin.list_users() == before


def test_a_change_of_role_or_grants_holds_on_actions_already_handed_out(team, admin):
    staff = team.as_user("agent")
    admin.set_access("agent", "viewer", [" Shop "])
    me = staff.account.me()
    assert (me.role, me.sees("shop"), me.sees("demo")) == ("viewer", True, False)
    admin.set_access("agent", "viewer", [])
    assert not staff.account.me().sees("shop")
    admin.set_access("agent", "viewer", None)
    assert staff.account.me().sees("demo")


def test_the_last_admin_stays(team, admin):
    add_account(team, "second", "admin")
    admin.set_enabled("second", False)
    for removal in lambda: admin.set_enabled("admin", False), lambda: admin.set_access("admin", "approver", None):
        with pytest.raises(Conflict, match="admin is the last admin"):
            removal()
    admin.set_enabled("second", True)
    assert admin.set_access("admin", "agent", None).role == "agent"


def test_admins_who_all_step_down_together_leave_one(team):
    names = ["admin", *(f"admin{n}" for n in range(5))]
    together = threading.Barrier(len(names))

    def step_down(name):
        together.wait()
        try:
            team.as_user(name).admin.set_access(name, "viewer", None)
        except WooAssistError:
            return name

    for _ in range(5):
        for name in names:
            add_account(team, name, "admin")
        with ThreadPoolExecutor(len(names)) as pool:
            assert len(list(filter(None, pool.map(step_down, names)))) == 1


def test_only_admins_manage_users_and_settings(team):
    for role in "viewer", "agent", "approver":
        actions = team.as_user(role).admin
        for action, *arguments in [
            (actions.list_users,),
            (actions.add_user, "eve", "admin", PASSWORD),
            (actions.set_access, role, "admin", None),
            (actions.set_email, "admin", "eve@example.com"),
            (actions.set_enabled, "admin", False),
            (actions.reset_password, "admin", PASSWORD),
            (actions.settings,),
            (actions.change_settings,),
        ]:
            with pytest.raises(NotAllowed, match="needs the admin role"):
                action(*arguments)


def test_every_setting_has_a_label():
    assert LABELS.keys() == Tuning.model_fields.keys()


def test_a_bad_setting_is_refused_by_its_label_and_saves_nothing(admin):
    for wrong, reason in [
        ({"confirm_minutes": 0}, "Minutes to confirm: the value must be greater than or equal to 1"),
        ({"review_hours": "soon"}, "Hours to review"),
        ({"write_rules": {"orders_update": "maybe"}}, "Rules for writes"),
        ({"event_retention_days": 10**9}, "the most is 36,500"),
        ({"extra_fields": {"messages": []}}, "sets messages itself"),
        ({"extra_headers": {"X Key": "v"}}, "letters, digits and hyphens"),
        ({"extra_headers": {"X-Key": "a\nb"}}, "one line"),
        ({"prices": {"m": {"prompt": -1, "completion": 1}}}, "Prices"),
        ({"feature_models": {"chat": " "}}, "needs a name"),
        ({"secret_key_check": "x"}, "no setting secret_key_check"),
    ]:
        with pytest.raises(InvalidInput, match=reason):
            admin.change_settings(summaries=True, **wrong)
    assert admin.settings() == Tuning()


def test_changes_to_settings_are_recorded_without_secret_values(admin):
    admin.change_settings(models_enabled=False, review_hours=72, write_rules={"orders_update": "off"})
    admin.change_settings(extra_headers={"api-key": "sesame"}, extra_fields={"token": "sesame", "stream_options": None})
    assert [
        (entry.subject, entry.detail) for entry in admin.audit_page(AuditFilter(action="setting.changed")).entries
    ] == [
        ("Extra request fields", "stream_options: set; token: set"),
        ("Extra headers", "api-key: set"),
        ("Rules for writes", "orders_update: unset → off"),
        ("Use of models", "on → off"),
    ]


def test_switches_name_only_the_paused_stores_that_the_user_has(team):
    team.as_user("admin").stores.set_options("shop", writes_paused=True)
    team.as_user("admin").stores.set_options("demo", two_person=True)
    name = team.as_user("admin").stores.get("shop").name
    assert team.as_user("viewer").banner.switches().paused_stores == (name,)
    assert add_account(team, "outsider", "agent", ["demo"]).banner.switches().paused_stores == ()
