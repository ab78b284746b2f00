"""The Inbox page."""

from woo_assist.ui.inbox.page import show_inbox

show_inbox()
