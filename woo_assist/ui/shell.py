"""What surrounds every page: the navigation, the account menu and the banner of switches."""

from string import Template

import streamlit as st

from woo_assist.access.actor import Actor, Role
from woo_assist.banner import Switches
from woo_assist.errors import DatabaseDown
from woo_assist.telemetry.spending import CapLevel
from woo_assist.tickets.queue import MAX_COUNTED
from woo_assist.ui.account_menu import account_pages
from woo_assist.ui.polling import forget_looks, look
from woo_assist.ui.session import actor, guarded, is_signed_out, page, staff
from woo_assist.ui.streamlit_internals import forget_old_widgets
from woo_assist.ui.text import literal
from woo_assist.web.brand import LOGO, MARK

RELOAD_SCRIPT = "location.reload()"
_WATCH_SECONDS = 5
_ABOUT = "**Woo Assist**, a support console for WooCommerce stores."
_STYLE = """<style>
/* A table's own download writes "=1+1" as a formula. The option that turns it off takes every Copy button too. */
[data-testid="stElementToolbarButton"]:has([aria-label="Download as CSV"]) { display: none; }
/* Streamlit's own Stop ends the drawing of the page, and would be taken for the one that stops a turn. */
[data-testid="stStatusWidget"] button { display: none; }
/* A place for notices has to be on the page even when it has nothing to say, and would leave a gap there. */
[data-testid="stLayoutWrapper"]:has(> [class*="st-key-notices-"]):not(:has([data-testid="stAlert"])) { display: none; }
/* A table's code loads after a button's, and nobody may say yes to a preview that is not drawn yet. */
[data-testid="stVerticalBlock"]:has(> [data-testid="stElementContainer"] [data-testid="stSkeleton"])
  > [data-testid="stLayoutWrapper"] > [data-testid="stHorizontalBlock"] > [class*="-approve"] { visibility: hidden; }
[class*="st-key-customer-wrote-"] {
  background: color-mix(in srgb, currentColor 5%, transparent); border-radius: 8px; padding: 0.5rem 0.8rem;
}
/* Streamlit centres a text in its box, which puts the start of a long one out of reach. */
[class*="st-key-customer-wrote-"] [data-testid="stText"] { display: block; max-height: 15rem; overflow-y: auto; }
/* Confirm can appear where Propose was, just in time for the second click of someone who thinks the first was lost. */
[class*="-approve "] { animation: not-yet 0.8s step-end; }
@keyframes not-yet { from { pointer-events: none; opacity: 0.5; } }
</style>"""
# A style, because a page's title changes only with a run of the whole page, which would close an open dialog. Without
# the span, Streamlit moves a style out of its fragment.
_COUNT = Template("""<span></span><style>
a:is([data-testid^="stTopNav"], [data-testid="stSidebarNavLink"])[href$$="/$page"]::after {
  content: "$waiting"; min-width: 1.25rem; padding: 0 0.35rem; border-radius: 1rem; box-sizing: border-box;
  background: #7047b3; color: white; font-size: 0.8rem; font-weight: 600; line-height: 1.25rem; text-align: center;
}
</style>""")


def show_console() -> None:
    forget_old_widgets()
    forget_looks()
    # The minimal toolbar has no menu, and so no theme switch, unless it is given an item.
    st.set_page_config(page_icon=MARK, layout="wide", menu_items={"About": _ABOUT})
    st.logo(LOGO, size="large", icon_image=LOGO)
    try:
        show = _show_signed_out if is_signed_out() else _show_page
    except DatabaseDown:
        show = _wait_for_database
    show()


@st.fragment(run_every=_WATCH_SECONDS)
@guarded
def _wait_for_database() -> None:
    """The guard says that the database is down, and lets this run once it is back."""
    st.rerun()


@guarded
def _show_page() -> None:
    user = actor()
    current = st.navigation({"": _pages(user), literal(user.name): account_pages(user)}, position="top")
    st.set_page_config(page_title=f"{current.title} · Woo Assist")
    st.html(_STYLE)
    with st.container(key="notices-switches", gap="xsmall"):
        _watch(user)
    current.run()


def _pages(user: Actor) -> list[st.Page]:
    for_admins = [page("stores"), page("settings")] if user.at_least(Role.ADMIN) else []
    return [
        page("chat"),
        page("inbox"),
        page("search"),
        page("attention"),
        page("approvals"),
        page("telemetry"),
        *for_admins,
    ]


@st.fragment(run_every=_WATCH_SECONDS)
@guarded
def _watch(drawn_for: Actor) -> None:
    """Keeps the banner and the count current, and takes the page from an open tab when its user's access changes."""
    banner = look(staff().banner.read)
    if banner.user != drawn_for:
        st.rerun()
    if banner.waiting:
        st.html(_COUNT.substitute(page="approvals", waiting=banner.waiting))
    if tickets := banner.open_tickets:
        st.html(_COUNT.substitute(page="inbox", waiting=tickets if tickets < MAX_COUNTED else f"{MAX_COUNTED - 1}+"))
    for icon, notice in _notices(banner.switches, banner.cap):
        st.warning(notice, icon=f":material/{icon}:")
    if banner.webhook_missed:
        st.warning("**The webhook missed some messages.** See Settings, under Webhook.", icon=":material/webhook:")


def _notices(switches: Switches, cap: CapLevel) -> list[tuple[str, str]]:
    notices = []
    if switches.cannot_save:
        notices.append(("database", f"**Nothing can be saved.** {switches.cannot_save} Pages and Search still work."))
    if switches.killed:
        notices.append(("power_off", "**Models are off:** an admin has used the kill switch. Commands still work."))
    if switches.locally_off:
        notices.append(("power_off", "**Models are off** by this server's local switch. Commands still work."))
    if cap is CapLevel.REACHED:
        notices.append(("payments", "**Models are off:** this month's cap on costs is reached. Commands still work."))
    if cap is CapLevel.NEAR:
        notices.append(("payments", "**Model costs are near this month's cap.** See Settings, under Models."))
    if switches.writes_paused or switches.paused_stores:
        where = "all stores" if switches.writes_paused else literal(", ".join(switches.paused_stores))
        notices.append(("pause_circle", f"**Writes are paused** for {where}. Proposals wait, and reading goes on."))
    return notices


def _show_signed_out() -> None:
    """Loading the address again brings the sign-in page, which comes back to it afterwards."""
    st.info("You are signed out. Reload the page to sign in.", icon=":material/lock:")
    st.html(f"<script>{RELOAD_SCRIPT}</script>", unsafe_allow_javascript=True)
