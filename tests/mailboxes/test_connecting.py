"""Connecting a mailbox, against real servers."""

import json
from datetime import timedelta

import pytest
from sqlmodel import select

from tests.support.browser import free_port
from tests.support.forks import WOO_ASSIST, Fork
from tests.support.installations import blank_installation
from tests.support.mail import ADDRESS, AUTH_SERVER, CLIENT_SECRET, PASSWORD, mail
from tests.support.team import variables_of
from woo_assist.clock import utc_now
from woo_assist.db.tables.access import AuditRow
from woo_assist.db.tables.mailboxes import MailboxRow
from woo_assist.errors import Conflict, InvalidInput, NotAllowed
from woo_assist.mailboxes.check import check_mailbox
from woo_assist.mailboxes.login import Login, MailServer
from woo_assist.mailboxes.servers import MailboxProblem, MailServers
from woo_assist.settings.key_files import KEY_FILE


def check(login):
    return check_mailbox(MailServers(utc_now), login, ADDRESS)


@pytest.mark.parametrize(
    ("typed", "protocol", "url"),
    [
        (" IMAP.Gmail.com ", "imap", "imaps://imap.gmail.com:993"),
        ("smtp.office365.com:587", "smtp", "smtp://smtp.office365.com:587"),
        ("smtps://[::1]/", "smtp", "smtps://[::1]:465"),
    ],
)
def test_a_server_as_people_type_it(typed, protocol, url):
    assert str(MailServer.read(typed, protocol)) == url


@pytest.mark.parametrize(
    "typed", ["", "smtps://a.example", "imaps://me:secret@a.example", "a.example:x", "a b", "a..b"]
)
def test_what_is_no_imap_server_is_refused_without_its_password(typed):
    with pytest.raises(InvalidInput, match="Write it like imaps://") as refusal:
        MailServer.read(typed, "imap")
    assert "secret" not in str(refusal.value)


def test_a_secret_goes_to_no_token_endpoint_in_the_clear():
    assert "login.microsoftonline.com/acme.example/" in Login.read("a", "b", "u", "s", "acme.example", "id").token_url
    with pytest.raises(InvalidInput, match="https://"):
        Login.read("a", "b", "u", "s", "http://acme.example/token", "id")


@pytest.mark.parametrize(("imap", "smtp"), [("imaps", "smtps"), ("imap", "smtp"), ("imap", "plain smtp")])
def test_the_check_finds_the_sent_folder_and_suggests_the_servers_id(mail_account, imap, smtp):
    mail_account.deliver(mail(), mail(), mail(Authentication_Results="evil.example; dmarc=pass"))
    report = check(mail_account.login(imap=mail_account.url(imap), smtp=mail_account.url(smtp)))
    assert (report.sent_folder, report.auth_server, report.newest_uid) == ("Gesendet", AUTH_SERVER, 3)
    assert mail_account.sent == []


def test_an_ascii_password(mail_account):
    mail_account.provider.accounts["kim@ascii.example"] = mail_account
    assert check(mail_account.login(user="kim@ascii.example", secret="password\n")).newest_uid == 0


def test_oauth_signs_in_to_both_servers_with_one_token(mail_account):
    oauth = {"tenant": mail_account.provider.token_url, "client_id": mail_account.user}
    check(mail_account.login(secret=CLIENT_SECRET, **oauth))
    assert mail_account.tokens_given == 1
    with pytest.raises(MailboxProblem, match=r"Invalid client secret.*Check the tenant"):
        check(mail_account.login(secret="expired", **oauth))
    with pytest.raises(MailboxProblem, match=r"IMAP\.AccessAsApp"):
        check(mail_account.login(secret=CLIENT_SECRET, user="other@juniper.example", **oauth))


def test_each_fault_says_what_to_fix(mail_account, monkeypatch):
    ports = mail_account.provider.ports
    faults = [
        ({"secret": "wrong"}, "did not let .* sign in.*app password"),
        ({"imap": f"imaps://127.0.0.1:{free_port()}"}, "refused the connection"),
        ({"imap": f"imaps://127.0.0.1:{ports['imap']}"}, "TLS failed.*try imap://"),
        ({"imap": f"imaps://127.0.0.1:{ports['smtps']}"}, "the provider's IMAP server"),
        ({"smtp": f"smtp://localhost:{ports['smtp']}"}, "certificate .* not valid for 'localhost'"),
        # This is loopback too, in a spelling that the console takes for any other host.
        ({"smtp": f"smtp://127.1:{ports['plain smtp']}"}, "does not offer STARTTLS, so the password was not sent"),
    ]
    for changes, words in faults:
        with pytest.raises(MailboxProblem, match=words):
            check(mail_account.login(**changes))
    mail_account.smtp_steps["sender"] = lambda: "553 Not your address"
    with pytest.raises(MailboxProblem, match=f"will not send from {ADDRESS}: 553 Not your address"):
        check(mail_account.login())
    monkeypatch.delenv("SSL_CERT_FILE")
    for scheme in ("imap", "imaps"):
        with pytest.raises(MailboxProblem, match=r"cannot be trusted.*SSL_CERT_FILE"):
            check(mail_account.login(imap=mail_account.url(scheme)))


def test_only_an_admin_connects_one_and_only_once(team, mailbox):
    with pytest.raises(NotAllowed):
        team.as_user("approver").mailboxes.add("other", "shop", ADDRESS, mailbox.login())
    with pytest.raises(Conflict, match="connected already, as help"):
        team.as_user("admin").mailboxes.add("other", "demo", ADDRESS, mailbox.login())
    with team.services.db.read() as session:
        stored = [each.model_dump_json() for table in (MailboxRow, AuditRow) for each in session.exec(select(table))]
    assert PASSWORD not in "".join(stored) and "mailbox.added" in "".join(stored)
    team.as_user("admin").stores.remove("shop")
    assert team.as_user("admin").mailboxes.list() == []


def test_the_command_connects_and_fetches_also_after_a_new_key_and_from_a_backup(
    environment, team, mail_account, tmp_path
):
    variables = variables_of(environment)

    def run(*arguments, typed=""):
        with Fork(WOO_ASSIST, *arguments, env=variables, typed=typed) as command:
            assert command.wait() == 0, command.errors
            return command.output

    mail_account.deliver(mail(), arrived=utc_now() - timedelta(2))
    servers = "--imap", mail_account.url("imap"), "--smtp", mail_account.url("smtp"), "--user", mail_account.user
    said = run(
        "mailbox", "add", "help", "--store", "shop", "--password-stdin", "--address", ADDRESS, *servers, typed=PASSWORD
    )
    assert f"mailbox trust help {AUTH_SERVER}" in said and "mailbox older help" in said
    assert "1 mailbox login" in run("key", "rotate")
    run("db", "backup", tmp_path / "backup.sqlite")
    mail_account.deliver(mail())
    with blank_installation(tmp_path / "elsewhere") as elsewhere:
        variables = variables_of(elsewhere, secret_key=(environment.home / KEY_FILE).read_text().strip())
        run("db", "restore", tmp_path / "backup.sqlite")
        assert json.loads(run("mailbox", "fetch", "--json")) == [{"mailbox": "help", "taken": 1, "problem": None}]
