"""A reply is a write: it goes once, and only as it was approved. The mail servers are real."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import SecretStr
from sqlmodel import col, select

from tests.support.erasing import traces
from tests.support.forks import Fork
from tests.support.installations import blank_installation
from tests.support.mail import ADDRESS, CLIENT_SECRET, killed_at_commit, mail
from tests.support.team import tune, variables_of
from woo_assist.backups import back_up, restore
from woo_assist.console import Console
from woo_assist.db.tables.access import AuditRow
from woo_assist.erasing.retention import apply_retention
from woo_assist.errors import Conflict, NotAllowed
from woo_assist.tickets.requests import NewAddress, Request

ANN, SENT = "ann@example.com", "Gesendet"
MOVE = Request(
    kind="address", address=NewAddress(address_1="9 Elm St", city="Bend", state="OR", postcode="97701", country="US")
)


def prepared(team, mailbox, made=None, request="delivery"):
    """The ticket of a mail that has just come, worked out by the agent."""
    mailbox.deliver(made or mail(Message_ID="<q@example.com>", References="<first@example.com>"))
    team.as_user("admin").mailboxes.fetch()
    inbox = team.as_user("agent").inbox
    return inbox.prepare(inbox.list("open", store="shop")[-1].id, requests=[request])


def in_review(team, mailbox):
    """A ticket whose reply is approved, and waits for the review of its change."""
    tune(team, write_rules={"orders_update": "review"})
    ticket = team.as_user("agent").inbox.approve(prepared(team, mailbox, request=MOVE).id)
    assert (ticket.waiting_for, ticket.reply.state) == ("review", "approved")
    return ticket


def after_a_round(console, ticket):
    console.services.background.run(console.mailroom.send_due())
    return console.as_user("agent").inbox.get(ticket.id)


def test_it_goes_in_her_thread_from_the_stores_address_with_a_copy_in_sent(team, mailbox):
    inbox = team.as_user("agent").inbox
    ticket = prepared(team, mailbox)
    assert (after_a_round(team, ticket).reply.recipient, mailbox.sent) == (ANN, [])
    ticket = inbox.approve(ticket.id)

    ((recipients, sent),) = mailbox.sent
    assert (ticket.state, ticket.reply.state, recipients) == ("done", "sent", [ANN])
    assert (sent["From"], sent["Subject"]) == (f'"Juniper Trail Supply (demo)" <{ADDRESS}>', "Re: My order")
    assert (sent["In-Reply-To"], sent["References"]) == ("<q@example.com>", "<first@example.com> <q@example.com>")
    assert sent.get_content().split() == ticket.reply.text.split()
    ((flags, copy),) = mailbox.stored(SENT)
    assert flags == {b"\\Seen"} and sent["Message-ID"].encode() in copy
    with team.services.db.read() as session:
        audited = session.exec(select(AuditRow.actor, AuditRow.action).where(col(AuditRow.action).like("reply.%")))
        assert sorted(audited) == [("agent", "reply.approved"), ("agent", "reply.sent")]
    with pytest.raises(Conflict):
        inbox.approve(ticket.id)

    # Our own copy in Sent is not taken for a colleague's answer to her next message.
    again = prepared(team, mailbox, mail("And when will 1042 come?", In_Reply_To=sent["Message-ID"]))
    assert (again.id, inbox.approve(again.id).reply.state, len(mailbox.sent)) == (ticket.id, "sent", 2)


def test_it_goes_by_oauth_and_a_failure_to_copy_changes_nothing(team, mailbox):
    oauth = {"secret": CLIENT_SECRET, "tenant": mailbox.provider.token_url, "client_id": mailbox.user}
    team.as_user("admin").mailboxes.reconnect("help", mailbox.login(smtp=mailbox.url("smtp"), **oauth))
    ticket = prepared(team, mailbox)
    drop_box = mailbox.provider.folder / "mail" / mailbox.user / f".{SENT}" / "tmp"
    mailbox.smtp_steps["after queueing"] = lambda: drop_box.chmod(0)
    assert team.as_user("agent").inbox.approve(ticket.id).reply.state == "sent"
    drop_box.chmod(0o700)
    assert (len(mailbox.sent), mailbox.stored(SENT)) == (1, [])


def test_it_goes_once_after_a_review_and_waits_while_writes_are_paused(environment, team, mailbox, office):
    ticket = in_review(team, mailbox)
    assert after_a_round(team, ticket).reply.state == "approved"
    team.as_user("approver").approvals.approve(ticket.proposals[0].id)
    tune(team, writes_paused=True)
    assert (after_a_round(team, ticket).reply.state, mailbox.sent) == ("approved", [])
    tune(team, writes_paused=False)

    # Both consoles have come as far as naming the recipient before either claims the reply.
    together = threading.Barrier(2, timeout=60)
    mailbox.smtp_steps["recipient"] = lambda: together.wait() and None
    with Console(environment=environment) as replica, ThreadPoolExecutor() as threads:
        list(threads.map(after_a_round, [team, replica], [ticket, ticket]))
    assert (after_a_round(team, ticket).state, len(mailbox.sent), len(mailbox.stored(SENT))) == ("done", 1, 1)
    assert "9 Elm St" in mailbox.sent[0][1].get_content()
    assert office.get("orders/1042")["shipping"]["address_1"] == "9 Elm St"


WHY = {
    "rejected": "rejected",
    "shipped": "status",
    "moved again": "address changed",
    "wrote again": "newer",
    "wrote a new mail": "in another ticket",
    "answered": "Sent folder",
    "mailbox removed": "not connected",
}


@pytest.mark.parametrize("meanwhile", WHY)
def test_it_returns_to_its_author(team, mailbox, office, meanwhile):
    ticket, approvals = in_review(team, mailbox), team.as_user("approver").approvals
    if meanwhile == "rejected":
        approvals.reject(ticket.proposals[0].id, "No")
    else:
        approvals.approve(ticket.proposals[0].id)
    if meanwhile == "shipped":
        office.put("orders/1042", status="completed")
    elif meanwhile == "moved again":
        office.put("orders/1042", shipping={"address_1": "1 Oak St"})
    elif meanwhile == "wrote a new mail":
        mailbox.deliver(mail("No, wait!"))
    elif meanwhile == "wrote again":
        mailbox.deliver(mail("No, wait!", References="<q@example.com>"))
    elif meanwhile == "answered":
        mailbox.deliver(mail("Done!", ADDRESS, To=ANN, In_Reply_To="<q@example.com>"), folder=SENT)
    elif meanwhile == "mailbox removed":
        team.as_user("admin").mailboxes.remove("help")
    ticket = after_a_round(team, ticket)
    assert (ticket.state, ticket.reply.state, mailbox.sent) == ("open", "draft", [])
    assert WHY[meanwhile] in ticket.reply.detail
    if meanwhile in ("answered", "wrote a new mail"):
        assert team.as_user("agent").inbox.approve(ticket.id).reply.state == "sent"
    if meanwhile == "moved again":
        inbox = team.as_user("agent").inbox
        inbox.prepare(ticket.id, requests=["delivery"])
        assert inbox.approve(ticket.id, text="It goes to 1 Oak St.").reply.state == "sent"


def test_it_returns_when_a_change_that_it_tells_of_is_taken_back_after_the_approval(team, mailbox):
    agent = team.as_user("agent")
    (applied,) = (ticket := agent.inbox.confirm(prepared(team, mailbox, request=MOVE).id)).proposals
    tune(team, writes_paused=True)
    assert (applied.state, agent.inbox.approve(ticket.id).reply.state) == ("applied", "approved")
    tune(team, writes_paused=False)
    team.as_user("approver").approvals.undo(applied.id)
    assert (after_a_round(team, ticket).reply.state, mailbox.sent) == ("draft", [])


def test_it_waits_for_her_mail_at_the_end_of_a_backlog(team, mailbox):
    ticket = prepared(team, mailbox)
    mailbox.deliver(*(mail(sender="kit@example.net") for _ in range(30)), mail("No!", In_Reply_To="<q@example.com>"))
    assert team.as_user("agent").inbox.approve(ticket.id).reply.state == "approved"
    assert ("newer" in after_a_round(team, ticket).reply.detail, mailbox.sent) == (True, [])


def test_an_order_email_in_sent_is_no_answer(team, mailbox):
    ticket = prepared(team, mailbox)
    mailbox.deliver(mail("Your order is on its way", ADDRESS, To=ANN), folder=SENT)
    assert team.as_user("agent").inbox.approve(ticket.id).reply.state == "sent"


def test_a_refusal_returns_it_and_a_lost_answer_is_never_tried_again(team, mailbox, clock):
    agent, ticket = team.as_user("agent"), prepared(team, mailbox)
    for step, answer, words in [
        ("sender", "hang up", "failed"),
        ("recipient", "550 No such user", "refused the recipient: 550 No such user"),
        ("before queueing", "451 Try later", "refused it: 451 Try later"),
    ]:
        mailbox.smtp_steps[step] = lambda answer=answer: answer
        reply = agent.inbox.approve(ticket.id).reply
        assert (reply.state, words in reply.detail) == ("draft", True), reply.detail
        mailbox.smtp_steps.clear()

    mailbox.smtp_steps["before queueing"] = lambda: "hang up"
    assert agent.inbox.approve(ticket.id).reply.state == "unknown"
    agent.replies_by_mail.settle(ticket.id, went=False)
    mailbox.smtp_steps.clear()
    mailbox.smtp_steps["after queueing"] = lambda: "hang up"
    agent.inbox.approve(ticket.id)
    clock.advance(minutes=10)
    ticket = after_a_round(team, ticket)
    assert (ticket.state, ticket.reply.state, len(mailbox.sent)) == ("open", "unknown", 1)
    with pytest.raises(Conflict):
        agent.inbox.approve(ticket.id)
    with pytest.raises(NotAllowed):
        team.as_user("viewer").replies_by_mail.settle(ticket.id, went=True)
    agent.replies_by_mail.settle(ticket.id, went=True)
    assert (after_a_round(team, ticket).state, len(mailbox.sent)) == ("done", 1)


@pytest.mark.parametrize("how", ["erasing", "retention"])
def test_nothing_of_her_mail_is_left_or_fetched_again(team, mailbox, clock, how):
    admin, made = team.as_user("admin"), mail("Quagga: where is 1042?", Subject="Quagga", Message_ID="<quagga@a>")
    made.add_attachment(b"quagga", "image", "jpeg", filename="quagga.jpg")
    team.as_user("agent").inbox.approve(prepared(team, mailbox, made).id, text="Dear Quagga")
    away = mail("Quagga is away", Auto_Submitted="auto-replied", In_Reply_To="<quagga@a>")
    mailbox.deliver(away, mail("Quagga's news", Precedence="bulk"))
    assert admin.mailboxes.fetch()[0].taken == 2
    if how == "erasing":
        admin.erasure.erase(ANN)
    else:
        tune(team, transcript_retention_days=30)
        clock.advance(days=32)
        apply_retention(team.services)
    admin.mailboxes.take_older("help", 90)
    assert admin.mailboxes.fetch()[0].taken == 0
    assert traces(team, f"quagga|{ANN}") == []


APPROVE = """
import sys
from woo_assist.console import Console

with Console() as console:
    console.as_user("agent").inbox.approve(sys.argv[1])
"""


def test_a_kill_at_any_step_of_smtp_doubles_no_reply(environment, team, mailbox, clock):
    steps = {"sender": ("sent", 1), "recipient": ("sent", 1), "before queueing": ("unknown", 0)}
    for step, wanted in (steps | {"after queueing": ("unknown", 1)}).items():
        ticket, before = prepared(team, mailbox, mail()), len(mailbox.sent)

        def kill():
            process.process.kill()
            return "hang up"

        mailbox.smtp_steps[step] = kill
        with Fork("-c", APPROVE, ticket.id, env=variables_of(environment)) as process:
            assert process.wait() == -9, process.errors
        mailbox.smtp_steps.clear()
        after_a_round(team, ticket)
        clock.advance(minutes=6)
        assert (after_a_round(team, ticket).reply.state, len(mailbox.sent) - before) == wanted, step


def test_a_kill_before_any_commit_doubles_no_reply(environment, team, mailbox, clock):
    outcomes, was_killed = [], True
    while was_killed:
        ticket, before = prepared(team, mailbox, mail()), len(mailbox.sent)
        tune(team, writes_paused=True)
        team.as_user("agent").inbox.approve(ticket.id)
        tune(team, writes_paused=False)
        was_killed = killed_at_commit(len(outcomes) + 1, f"console.mailroom.send({ticket.reply.id!r})", environment)
        clock.advance(minutes=6)
        outcomes.append((after_a_round(team, ticket).reply.state, len(mailbox.sent) - before))
    assert set(outcomes) == {("sent", 1), ("unknown", 1)}


def test_a_restored_backup_sends_nothing_again(team, mailbox, tmp_path):
    ticket = in_review(team, mailbox)
    back_up(team.services.db, tmp_path / "backup")
    with blank_installation(tmp_path / "elsewhere") as elsewhere:
        elsewhere = elsewhere.model_copy(update={"secret_key": SecretStr(team.services.vault.key)})
        restore(elsewhere, tmp_path / "backup")
        with Console(environment=elsewhere) as restored:
            assert (after_a_round(restored, ticket).reply.state, mailbox.sent) == ("unknown", [])
