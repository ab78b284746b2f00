import csv
import io
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from tests.support.exports import outgrow_an_export
from tests.support.pages import PASSWORD
from tests.support.team import add_account
from woo_assist.access.audit import audit
from woo_assist.access.audit_log import PAGE_SIZE, AuditFilter
from woo_assist.db.schema import METADATA
from woo_assist.errors import InvalidInput, NotAllowed

MARCH = datetime(2026, 3, 1, tzinfo=UTC)


@pytest.fixture
def log(team):
    with team.services.db.write() as session:
        audit(session, MARCH, "agent", "proposal.confirmed", "Order 1042", "For Élodie, 100% off", store="shop")
        audit(session, MARCH + timedelta(days=1), "approver", "proposal.rejected", "=1+1", "No", store="demo")
        audit(session, MARCH + timedelta(days=2), "admin", "sign_in.succeeded", "admin")


def subjects(actions, **wanted):
    return [entry.subject for entry in actions.audit_page(AuditFilter(**wanted)).entries]


def test_search_and_filters(admin, log):
    assert subjects(admin) == ["admin", "=1+1", "Order 1042"]
    for words in "#1042", " ORDER  1042 ", "élodie", "%", "Proposal confirmed":
        assert subjects(admin, words=words) == ["Order 1042"], words
    assert subjects(admin, words="Sign-in") == ["admin"]
    assert subjects(admin, words="1042 rejected") == []
    day = {"since": MARCH + timedelta(days=1), "before": MARCH + timedelta(days=2)}
    for wanted in {"actor": "approver"}, {"action": "proposal.rejected"}, {"store": "demo"}, day:
        assert subjects(admin, **wanted) == ["=1+1"], wanted


def test_approvers_read_only_their_stores_entries_and_others_none(team, log):
    assert subjects(team.as_user("approver").admin) == ["=1+1", "Order 1042"]
    limited = add_account(team, "limited", "approver", ["shop"]).admin
    assert subjects(limited) == ["Order 1042"]
    assert subjects(limited, store="demo") == []
    assert limited.audit_choices().stores == ("shop",)
    assert len(limited.audit_csv(AuditFilter()).splitlines()) == 2
    for actions in team.as_user("agent").admin, team.as_user("viewer").admin:
        for reading, *arguments in (
            (actions.audit_page, AuditFilter()),
            (actions.audit_csv, AuditFilter()),
            (actions.audit_choices,),
        ):
            with pytest.raises(NotAllowed):
                reading(*arguments)


def test_the_export_holds_every_page_and_no_formula(team, admin, log):
    with team.services.db.write() as session:
        for n in range(PAGE_SIZE):
            audit(session, MARCH, "agent", "proposal.proposed", f"Order {n}")
    last = admin.audit_page(AuditFilter(), 2)
    assert (last.total, len(last.entries)) == (PAGE_SIZE + 3, 3)
    rows = list(csv.DictReader(io.StringIO(admin.audit_csv(AuditFilter()).lstrip("\ufeff"))))
    assert len(rows) == PAGE_SIZE + 3
    assert (rows[1]["subject"], rows[1]["at"]) == ("'=1+1", "2026-03-02T00:00:00+00:00")


def test_the_database_refuses_to_rewrite_the_log(team, admin, log):
    db = team.services.db
    replace = "REPLACE INTO audit SELECT id, at, 'x', action, store, subject, detail, NULL FROM audit"
    changes = (f"UPDATE audit SET {column} = 'x'" for column in ("actor", "detail", "personal_detail"))
    for statement in *changes, "DELETE FROM audit", replace if db.is_sqlite else "TRUNCATE audit":
        with pytest.raises(DBAPIError, match="append-only"), db.write() as session:
            session.connection().execute(text(statement))
    assert admin.audit_choices().actors == ("admin", "agent", "approver")


def test_the_life_of_an_account_is_recorded(team, admin):
    admin.add_user("ann", "agent", PASSWORD, stores=["shop"])
    with pytest.raises(NotAllowed):
        team.sign_ins.with_password("ann", "wrong", "192.0.2.1")
    token = team.sign_ins.with_password("ann", PASSWORD, "192.0.2.1")
    team.as_user("ann").account.change_password(PASSWORD, "another password", keep=token)
    team.as_user("ann").account.sign_out(token)
    admin.set_access("ann", "approver", None)
    admin.reset_password("ann", PASSWORD)
    admin.set_enabled("ann", False)
    assert [(each.actor, each.action, each.detail) for each in reversed(admin.audit_page(AuditFilter()).entries)] == [
        ("admin", "user.added", "agent, shop"),
        ("ann", "sign_in.failed", "Wrong name or password, from 192.0.2.1"),
        ("ann", "sign_in.succeeded", "With a password, from 192.0.2.1"),
        ("ann", "user.password_changed", ""),
        ("ann", "sign_in.ended", ""),
        ("admin", "user.access_changed", "agent (shop) → approver (all stores)"),
        ("admin", "user.password_reset", ""),
        ("admin", "user.disabled", ""),
    ]


def test_an_export_past_the_limit_is_refused_and_a_narrower_one_is_not(team, admin, log):
    table = METADATA.tables["audit"]
    outgrow_an_export(team.services.db, table, table.c.store == "shop")
    with pytest.raises(InvalidInput, match="at most 200,000 rows"):
        admin.audit_csv(AuditFilter())
    assert admin.audit_csv(AuditFilter(store="demo")).count("\n") == 2
