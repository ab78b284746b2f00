"""The Approvals page."""

from woo_assist.ui.approvals.page import show_approvals

show_approvals()
