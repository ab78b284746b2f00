"""The Chat page."""

from woo_assist.ui.chat.page import show_chat

show_chat()
