"""Each mail is taken exactly once, from a real Dovecot."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from imapclient import IMAPClient
from sqlalchemy import event
from sqlmodel import select

from tests.support.mail import ADDRESS, killed_at_commit, mail
from tests.support.team import add_account
from woo_assist.alerts.troubles import troubles
from woo_assist.clock import utc_now
from woo_assist.console import Console
from woo_assist.db.tables.inbox import TicketAttachmentRow, TicketMessageRow, TicketRow
from woo_assist.db.tables.mailboxes import MailboxRow
from woo_assist.values import ERASED

JPEG = b"\xff\xd8\xff\xe0 a photo"


def fetch(console):
    (result,) = console.as_user("admin").mailboxes.fetch()
    return result


def subjects(console):
    with console.services.db.read() as session:
        return sorted(session.exec(select(TicketRow.subject).join(TicketMessageRow).where(TicketRow.store == "shop")))


def test_it_starts_with_new_mail_and_takes_older_mail_when_asked(team, mail_account):
    for days in (20, 3):
        mail_account.deliver(mail(Subject=f"{days} days old"), arrived=utc_now() - timedelta(days))
    mailboxes = team.as_user("admin").mailboxes
    mailboxes.add("help", "shop", ADDRESS, mail_account.login())
    with_photo = mail(Subject="New")
    with_photo.add_attachment(JPEG, "image", "jpeg", filename="mug.jpg")
    mail_account.deliver(with_photo)
    before = mail_account.stored()

    assert (fetch(team).taken, fetch(team).taken, subjects(team)) == (1, 0, ["New"])
    mailboxes.take_older("help", 7)
    assert (fetch(team).taken, subjects(team)) == (1, ["3 days old", "New"])
    assert mail_account.stored() == before
    with team.services.db.read() as session:
        assert JPEG in session.exec(select(TicketAttachmentRow.content)).all()


def test_the_mailboxs_own_address_leads_to_no_order(team, mailbox, office):
    office.put("orders/1042", billing={"email": ADDRESS})
    mailbox.deliver(mail("Do you sell tents?", "kit@example.net"))
    inbox = fetch(team) and team.as_user("agent").inbox
    ticket = inbox.open(inbox.lines(store="shop")[0].id).ticket
    assert (ticket.order, ticket.searched.candidates) == (None, ())


def test_a_renumbered_mailbox_gives_nothing_twice_and_nothing_erased(team, mailbox):
    mailbox.deliver(mail(Subject="Old"), arrived=utc_now() - timedelta(1))
    mailbox.deliver(mail(Subject="Ann's"), mail(sender="kit@example.net", Subject="No id", Message_ID=None, Date=None))
    assert fetch(team).taken == 3
    team.as_user("admin").erasure.erase("ann@example.com")
    with team.services.db.read() as session:
        validity = session.get_one(MailboxRow, "help").uid_validity

    mailbox.deliver(mail(Subject="Meanwhile"))
    mailbox.renumber()
    assert (fetch(team).taken, subjects(team)) == (1, ["Meanwhile", "No id", ERASED, ERASED])
    with team.services.db.read() as session:
        assert session.get_one(MailboxRow, "help").uid_validity != validity


def test_a_mail_that_the_server_cannot_give_holds_up_no_other(team, mailbox):
    mailbox.deliver(mail(Subject="Broken"))
    (file,) = (mailbox.provider.folder / "mail" / mailbox.user).glob("[cn]*/*")
    mailbox.deliver(mail(Subject="Next"))
    mailbox.stored()
    (file,) = (mailbox.provider.folder / "mail" / mailbox.user).glob(f"cur/{file.name}*")
    file.chmod(0)
    assert [bool(fetch(team).problem) for _ in range(4)] == [True, True, True, False]
    assert subjects(team) == ["A mail that could not be fetched", "Next"]


@pytest.mark.parametrize("fault", ["an empty answer", "a fault in storing"])
def test_a_mail_that_fails_in_another_way_is_not_lost_and_holds_up_no_other(team, mailbox, monkeypatch, request, fault):
    def without_the_first(client, uids, items, usual=IMAPClient.fetch):
        return {} if (uids, items) == ([1], ["BODY.PEEK[]"]) else usual(client, uids, items)

    def refuse(mapper, connection, ticket):
        assert ticket.subject != "Broken"

    mailbox.deliver(mail(Subject="Broken"), mail(Subject="Next"))
    if fault == "an empty answer":
        monkeypatch.setattr(IMAPClient, "fetch", without_the_first)
    else:
        event.listen(TicketRow, "before_insert", refuse)
        request.addfinalizer(lambda: event.remove(TicketRow, "before_insert", refuse))
    assert fetch(team).problem and team.as_user("agent").mailboxes.silent()
    assert [bool(fetch(team).problem) for _ in range(3)] == [True, True, False]
    assert subjects(team) == ["A mail that could not be fetched", "Next"]


def test_a_kill_at_any_step_loses_and_doubles_nothing(environment, team, mailbox):
    wanted, step, was_killed = [], 0, True
    while was_killed:
        step += 1
        wanted += [f"{step:02} a", f"{step:02} b"]
        mailbox.deliver(*(mail(Subject=subject) for subject in wanted[-2:]))
        was_killed = killed_at_commit(step, "console.as_user('admin').mailboxes.fetch()", environment)
        fetch(team)
        assert subjects(team) == wanted
    assert step > 3


def test_two_consoles_that_fetch_together_double_nothing(environment, team, mailbox):
    wanted = [f"{number:02}" for number in range(30)]
    mailbox.deliver(*(mail(Subject=subject) for subject in wanted))
    with Console(environment=environment) as replica, ThreadPoolExecutor() as threads:
        results = list(threads.map(fetch, [team, replica, team, replica]))
    assert (sum(result.taken for result in results), subjects(team)) == (30, wanted)


def test_a_mailbox_that_stops_answering_is_named_and_announced_until_it_is_back(team, mailbox, clock):
    def a_round(**wait):
        clock.advance(**wait)
        team.services.background.run(team.mailroom.fetch_due())
        with team.services.db.read() as session:
            return [trouble.text for trouble in troubles(session, clock(), (), None)]

    agent, outsider = team.as_user("agent").mailboxes, add_account(team, "other", "agent", ["demo"]).mailboxes
    assert (a_round(seconds=1), agent.silent()) == ([], [])
    clock.advance(minutes=6)
    assert "No running console" in agent.silent()[0].why
    with team.services.db.write() as session:
        session.get_one(MailboxRow, "help").secret = team.services.vault.seal("changed")
    mailbox.deliver(mail(Subject="Meanwhile"))

    assert a_round(seconds=1) == [] and [each.address for each in agent.silent()] == [ADDRESS]
    assert "The mailbox help" in a_round(seconds=31)[0] and outsider.silent() == []
    team.as_user("admin").mailboxes.reconnect("help", mailbox.login())
    assert (a_round(seconds=1), agent.silent(), subjects(team)) == ([], [], ["Meanwhile"])
