"""A store's mailboxes: connecting one, its state, and what an admin confirms."""

from collections.abc import Callable

import streamlit as st

from woo_assist.errors import SignedOut, WooAssistError
from woo_assist.mailboxes.login import Login
from woo_assist.mailboxes.servers import MailboxProblem
from woo_assist.mailboxes.status import Mailbox
from woo_assist.stores.store import Store
from woo_assist.ui.dialogs import confirmed, dialog, field_key
from woo_assist.ui.session import guarded, notify, staff
from woo_assist.ui.stores.parts import next_attempt, secret_input
from woo_assist.ui.text import literal

_OTHER, _GMAIL, _MICROSOFT = "Other provider", "Gmail", "Microsoft 365"
_SERVERS = {
    _OTHER: ("", ""),
    _GMAIL: ("imaps://imap.gmail.com", "smtps://smtp.gmail.com"),
    _MICROSOFT: ("imaps://outlook.office365.com", "smtp://smtp.office365.com"),
}
_HINTS = {
    _OTHER: "Your provider's help pages name both servers. Write imap:// or smtp:// for one that uses STARTTLS.",
    _GMAIL: "Make an app password in the Google account. The account's own password does not work here.",
    _MICROSOFT: "Register an application with IMAP.AccessAsApp and SMTP.SendAsApp, and give it access to the mailbox.",
}
_OLDER = {1: "The last day", 7: "The last 7 days", 30: "The last 30 days", 90: "The last 90 days"}


def show_mailboxes(store: Store) -> None:
    mailboxes = staff().mailboxes.list(store.slug)
    for mailbox in mailboxes:
        with st.container(border=True):
            guarded(_show_mailbox)(store, mailbox)
    if mailboxes:
        with st.expander("Connect another mailbox"):
            _form(store, None, f"new:{len(mailboxes)}")
    else:
        st.markdown("Mail to this store's support address becomes tickets, and approved replies go back from it.")
        _form(store, None, "new")


def _show_mailbox(store: Store, mailbox: Mailbox) -> None:
    key = f"mailbox:{mailbox.name}"
    badge = ":red-badge[Not answering]" if mailbox.problem else ":green-badge[Connected]"
    st.markdown(f"**{literal(mailbox.address)}** &nbsp;{badge if store.enabled else ':gray-badge[Not fetched]'}")
    since, fetched = (f"{each.astimezone(store.zone):%d %b %Y, %H:%M}" for each in (mailbox.since, mailbox.fetched_at))
    vouching = f" Senders are checked by {mailbox.auth_server}." if mailbox.auth_server else ""
    st.caption(literal(f"Takes the mail that has arrived since {since}. It last answered on {fetched}.{vouching}"))
    if mailbox.problem:
        st.error(_with_fix(mailbox.problem, mailbox.fix), icon=":material/error:")
    for warning in mailbox.warnings:
        st.warning(literal(warning), icon=":material/warning:")
    with st.container(horizontal=True, gap="xsmall"):
        is_asked = st.button("Check and fetch", key=f"{key}:check", icon=":material/sync:")
        if st.button("Confirm its server", key=f"{key}:trust", type="secondary" if mailbox.auth_server else "primary"):
            _trust(mailbox)
        if st.button("Take older mail", key=f"{key}:older"):
            _take_older(mailbox)
        if st.button("Remove", key=f"{key}:remove", icon=":material/delete:"):
            _remove(mailbox)
    with st.expander("Servers and credentials"):
        _form(store, mailbox, "edit")
    if is_asked:
        with st.spinner("Checking the mailbox…"):
            staff().mailboxes.check(mailbox.name)
        notify("The check passed. New mail is being fetched.")
        st.rerun()


def _form(store: Store, stored: Mailbox | None, purpose: str) -> None:
    name = f"mailbox:{stored.name if stored else store.slug}:{purpose}"
    usual = _MICROSOFT if stored and stored.token_url else _OTHER
    kind = st.segmented_control("Provider", list(_SERVERS), key=f"{name}:kind", default=usual, required=True)
    servers = (stored.imap_url, stored.smtp_url) if stored and kind == usual else _SERVERS[kind]
    with st.form(name, border=not stored and purpose == "new"):
        with st.container():
            if failure := st.session_state.pop(f"{name}:failure", None):
                st.error(failure, icon=":material/error:")

        def field(label: str, value: str, placeholder: str = "") -> str:
            key = f"{name}:{label}:{value}"
            return st.text_input(label, value, key=key, placeholder=placeholder, autocomplete="off")

        with st.container(horizontal=True):
            address = field("Support address", stored.address if stored else "", "help@example.com")
            user = field("User", stored.user if stored else "", "The address, if left empty")
        with st.container(horizontal=True):
            imap = field("IMAP server", servers[0], "imaps://mail.example.com")
            smtp = field("SMTP server", servers[1], "smtps://mail.example.com")
        with st.container(horizontal=True):
            is_oauth = kind == _MICROSOFT
            tenant = field("Tenant", stored.token_url if stored else "") if is_oauth else ""
            client_id = field("Client id", stored.client_id if stored else "") if is_oauth else ""
            secret = secret_input("Client secret" if is_oauth else "Password", f"{name}:secret", None)
        st.caption(literal(_HINTS[kind]))
        is_submitted = st.form_submit_button("Check and save" if stored else "Check and connect", type="primary")

        def save() -> Mailbox:
            login = Login.read(imap, smtp, user.strip() or address, secret, tenant, client_id)
            if stored:
                return staff().mailboxes.reconnect(stored.name, login, address=address)
            return staff().mailboxes.add(_free_name(store), store.slug, address, login)

        if is_submitted:
            _submit(name, save)


def _free_name(store: Store) -> str:
    taken = {mailbox.name for mailbox in staff().mailboxes.list()}
    names = [store.slug, *(f"{store.slug}-{number}" for number in range(2, len(taken) + 2))]
    return next(name for name in names if name not in taken)


def _submit(name: str, save: Callable[[], Mailbox]) -> None:
    next_attempt()
    try:
        with st.spinner("Checking the mailbox…"):
            notify(f"{save().address} is connected.")
    except SignedOut:
        raise
    except MailboxProblem as problem:
        st.session_state[f"{name}:failure"] = f"**Nothing was saved.** {_with_fix(problem.cause, problem.fix)}"
    except WooAssistError as error:
        st.session_state[f"{name}:failure"] = literal(str(error))
    st.rerun()


def _with_fix(cause: str, fix: str) -> str:
    return f"{literal(cause)}\n\n**What to do:** {literal(fix)}"


@dialog("Which server vouches for senders?")
def _trust(mailbox: Mailbox) -> None:
    st.write(
        "Your provider's server marks each mail whose From address is genuine, and puts its own id in the mark. "
        "A sender with that mark counts as checked. Confirm the id only if it is your provider's own."
    )
    suggested = mailbox.suggested_auth_server
    typed = st.text_input("The server's id", suggested or mailbox.auth_server, key=field_key("mailbox:auth-server"))
    found = f"The newest mails name {suggested}." if suggested else "At the last check, no mail named a server."
    st.caption(literal(f"{found} Leave it empty to count no sender as checked."))
    if confirmed("Confirm", "mailbox:confirm-trust"):
        staff().mailboxes.trust(mailbox.name, typed)
        notify("Saved, for mail that is fetched from now on.")
        st.rerun()


@dialog("Take older mail?")
def _take_older(mailbox: Mailbox) -> None:
    st.write("Each mail in the inbox becomes a ticket. One that is marked as answered is set aside.")
    days = st.radio("Mail of", _OLDER, index=1, format_func=_OLDER.__getitem__, key=field_key("mailbox:days"))
    if confirmed("Take the mail", "mailbox:confirm-older"):
        staff().mailboxes.take_older(mailbox.name, days)
        notify("The older mail is being fetched.")
        st.rerun()


@dialog("Remove this mailbox?")
def _remove(mailbox: Mailbox) -> None:
    st.markdown(
        f"The console erases its credentials for **{literal(mailbox.address)}**, and fetches and sends no more mail "
        "there. Its tickets stay, and so does the mail itself."
    )
    if confirmed("Remove the mailbox", "mailbox:confirm-removal"):
        staff().mailboxes.remove(mailbox.name)
        notify(f"{mailbox.address} is removed.")
        st.rerun()
