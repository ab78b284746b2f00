import json

import pytest
from typer.testing import CliRunner

from tests.support.pages import PASSWORD
from tests.support.team import variables_of
from woo_assist.access.audit_log import AuditFilter
from woo_assist.cli.main import app


@pytest.fixture
def user(environment):
    def run(arguments, password=f"{PASSWORD}\r\n"):
        return CliRunner().invoke(app, f"user {arguments}", input=password, env=variables_of(environment))

    return run


def test_add_list_and_reset(user, console):
    assert user("add Ann --role ADMIN --password-stdin").stdout == "Added ann: admin, all stores.\n"
    assert user("add bob --role agent --store Demo --no-password --email bob@example.com").exit_code == 0
    assert user("list").stdout == "ann  admin     all stores\nbob  agent     demo\n"
    assert json.loads(user("list --json").stdout)[1] == {
        "name": "bob",
        "role": "agent",
        "stores": ["demo"],
        "email": "bob@example.com",
        "enabled": True,
    }
    assert console.sign_ins.with_password("ann", PASSWORD, "here")
    assert user("password ann --password-stdin", "a new password").exit_code == 0
    assert console.sign_ins.with_password("ann", "a new password", "here")
    [reset] = console.as_user("ann").admin.audit_page(AuditFilter(action="user.password_reset")).entries
    assert reset.actor == "(command line)"


def test_refusals_exit_1_and_wrong_usage_2(user):
    for arguments, status, reason in [
        ("add ann --role agent --password-stdin", 1, "first account must be an admin"),
        ("add demo --role admin --password-stdin", 1, "reserved"),
        ("password nobody --password-stdin", 1, "no user named nobody"),
        ("add ann --role owner --password-stdin", 2, "owner"),
        ("add ann --role admin", 2, "no terminal"),
    ]:
        result = user(arguments)
        assert (result.exit_code, reason in result.stderr) == (status, True), result.output
    assert user("list").stdout == "There are no accounts yet.\n"
