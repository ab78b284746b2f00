"""The Attention page."""

from woo_assist.ui.attention.page import show_attention

show_attention()
