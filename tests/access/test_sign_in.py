from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlmodel import select

from tests.support.pages import PASSWORD
from woo_assist.access.audit_log import AuditFilter
from woo_assist.access.sign_in import ProviderIdentity
from woo_assist.access.throttle import FOR_ADDRESS, FOR_NAME, TooManyAttempts, count_attempt
from woo_assist.console import Console
from woo_assist.db.tables.access import AccountRow, AttemptRow, SignInRow
from woo_assist.errors import InvalidInput, NotAllowed, SignedOut

HERE, THERE = "192.0.2.1", "192.0.2.2"


def account(console, token):
    return console.staff(console.sign_ins.who(token)).account


def refusal(sign_ins, name, password, address=HERE):
    with pytest.raises(NotAllowed) as caught:
        sign_ins.with_password(name, password, address)
    return caught.value


def test_everyone_is_demo_until_the_first_account_and_nobody_after(console):
    tab = account(console, "")
    assert tab.me().name == "demo"
    console.as_user().admin.add_user("ann", "admin", PASSWORD)
    with pytest.raises(SignedOut):
        tab.me()


def test_a_sign_in_holds_in_another_process_until_it_runs_out(team, sign_ins, environment, clock):
    token = sign_ins.with_password("  Agent ", f"{PASSWORD} ", HERE)
    with Console(environment=environment, clock=clock) as replica:
        clock.advance(days=13)
        assert account(replica, token).me().name == "agent"
        clock.advance(days=1)
        with pytest.raises(SignedOut):
            account(replica, token).me()


def test_the_database_holds_neither_token_nor_password(team, sign_ins, admin):
    token = sign_ins.with_password("agent", PASSWORD, HERE)
    refusal(sign_ins, PASSWORD, "agent")
    with team.services.db.read() as session:
        held = repr([session.exec(select(table)).all() for table in (AccountRow, SignInRow, AttemptRow)])
        stolen = session.exec(select(SignInRow.token_hash)).one()
    held += admin.audit_csv(AuditFilter())
    assert "$argon2id$" in held
    assert token not in held
    assert PASSWORD not in held
    with pytest.raises(SignedOut):
        account(team, stolen).me()


def test_a_refusal_does_not_tell_which_accounts_exist(sign_ins):
    tries = [("agent", "wrong"), ("nobody", PASSWORD), ("viewer", ""), ("demo", ""), ("", ""), ("a\0b", "\0")]
    assert {str(refusal(sign_ins, *tried)) for tried in tries} == {"That name and password do not match an account."}


def test_five_wrong_passwords_earn_a_wait_at_that_address_only(sign_ins, clock):
    for _ in range(5):
        assert not isinstance(refusal(sign_ins, "agent", "wrong"), TooManyAttempts)
    clock.advance(minutes=14, seconds=1)
    for _ in range(6):
        assert str(refusal(sign_ins, "AGENT", PASSWORD)) == "Too many wrong passwords. Try again in 1 minute."
    assert not isinstance(refusal(sign_ins, "agent", "wrong", THERE), TooManyAttempts)
    clock.advance(minutes=1)
    assert sign_ins.with_password("agent", PASSWORD, HERE)


def test_guesses_sent_together_do_not_pass_the_limit(sign_ins):
    with ThreadPoolExecutor(12) as pool:
        refusals = list(pool.map(lambda n: refusal(sign_ins, "agent", f"guess {n}"), range(12)))
    assert sum(not isinstance(each, TooManyAttempts) for each in refusals) <= 5


def test_guesses_spread_over_addresses_or_names_are_limited_too(team, sign_ins, admin, clock):
    for n in range(FOR_NAME):
        count_attempt(team.services.db, clock(), "agent", f"198.51.100.{n}")
    for n in range(FOR_ADDRESS):
        count_attempt(team.services.db, clock(), f"name{n}", THERE)
    assert isinstance(refusal(sign_ins, "agent", PASSWORD), TooManyAttempts)
    assert isinstance(refusal(sign_ins, "viewer", PASSWORD, THERE), TooManyAttempts)
    admin.reset_password("agent", "a new password")
    assert sign_ins.with_password("agent", "a new password", HERE)


def test_signing_out_ends_that_sign_in_only(team, sign_ins):
    laptop, phone = (sign_ins.with_password("agent", PASSWORD, HERE) for _ in range(2))
    account(team, laptop).sign_out(laptop)
    with pytest.raises(SignedOut):
        account(team, laptop).me()
    assert account(team, phone).me().name == "agent"


def test_changing_a_password_needs_the_old_one_and_ends_other_sign_ins(team, sign_ins):
    laptop, phone = (sign_ins.with_password("agent", PASSWORD, HERE) for _ in range(2))
    with pytest.raises(InvalidInput, match="current password is not right"):
        account(team, laptop).change_password("wrong", "cafe\u0301 au lait", keep=laptop)
    account(team, laptop).change_password(PASSWORD, "cafe\u0301 au lait", keep=laptop)
    assert account(team, laptop).me().name == "agent"
    with pytest.raises(SignedOut):
        account(team, phone).me()
    refusal(sign_ins, "agent", PASSWORD)
    assert sign_ins.with_password("agent", "caf\u00e9 au lait", HERE)


def test_a_reset_ends_sign_ins(team, sign_ins, admin):
    token = sign_ins.with_password("agent", PASSWORD, HERE)
    admin.reset_password("Agent", "a new password")
    with pytest.raises(SignedOut):
        account(team, token).me()


def test_enabling_again_does_not_bring_old_sign_ins_back(team, sign_ins, admin):
    token = sign_ins.with_password("agent", PASSWORD, HERE)
    admin.set_enabled("agent", False)
    assert "disabled" in str(refusal(sign_ins, "agent", PASSWORD))
    admin.set_enabled("agent", True)
    with pytest.raises(SignedOut):
        account(team, token).me()


def test_the_provider_signs_in_only_a_verified_address_of_an_enabled_account(team, sign_ins, admin, clock):
    admin.set_email("agent", "Ann@Example.com")
    admin.set_email("viewer", "gone@example.com")
    admin.set_enabled("viewer", False)
    for email, verified in (
        ("ann@example.com", False),
        ("bob@example.com", True),
        ("gone@example.com", True),
        ("", True),
    ):
        with pytest.raises(NotAllowed):
            sign_ins.with_provider(ProviderIdentity("https://id.example", "1", email, verified), HERE)
    token = sign_ins.with_provider(ProviderIdentity("https://id.example", "1", "ANN@example.com", True), HERE)
    assert account(team, token).me().name == "agent"
    clock.advance(hours=12)
    with pytest.raises(SignedOut):
        account(team, token).me()


def test_an_admin_links_an_identity_whose_address_is_never_verified(team, sign_ins):
    identity, admin = (
        ProviderIdentity("https://id.example", "00u#1", "ann@example.com", False),
        team.as_user("admin").admin,
    )
    with pytest.raises(NotAllowed, match="link code") as refused:
        sign_ins.with_provider(identity, HERE)
    code = str(refused.value).split()[-1]
    with pytest.raises(InvalidInput, match="not a link code"):
        admin.link("agent", "ann@example.com")
    admin.link("Agent", f" {code} ")
    assert account(team, sign_ins.with_provider(identity, HERE)).me().name == "agent"
    with pytest.raises(InvalidInput, match="linked to agent"):
        admin.link("approver", code)


def test_an_account_belongs_to_the_identity_that_signed_in_first_until_it_is_unlinked(team, sign_ins):
    def sign_on(issuer="https://id.example", subject="1", email="ann@example.com"):
        return sign_ins.with_provider(ProviderIdentity(issuer, subject, email, True), HERE)

    admin = team.as_user("admin").admin
    admin.set_email("agent", "ann@example.com")
    admin.set_email("approver", "bob@example.com")
    sign_on()
    token = sign_on(email="bob@example.com")
    assert account(team, token).me().name == "agent"
    for other in {"subject": "2"}, {"issuer": "https://other.example"}:
        with pytest.raises(NotAllowed, match="linked to another identity"):
            sign_on(**other)
    admin.unlink("agent")
    with pytest.raises(SignedOut):
        account(team, token).me()
    assert account(team, sign_on(subject="2")).me().name == "agent"
    admin.set_email("agent", "cat@example.com")
    with pytest.raises(NotAllowed, match="No account here"):
        sign_on(subject="2")
    sign_on(subject="3", email="cat@example.com")
    admin.set_enabled("agent", False)
    with pytest.raises(NotAllowed, match="disabled"):
        sign_on(subject="3")


def test_the_sweep_forgets_only_what_has_run_out(team, sign_ins, clock):
    sign_ins.with_password("agent", PASSWORD, HERE)
    refusal(sign_ins, "nobody", "wrong")
    clock.advance(days=14)
    fresh = sign_ins.with_password("agent", PASSWORD, HERE)
    sign_ins.sweep()
    with team.services.db.read() as session:
        assert (len(session.exec(select(SignInRow)).all()), session.exec(select(AttemptRow)).all()) == (1, [])
    assert account(team, fresh).me().name == "agent"
