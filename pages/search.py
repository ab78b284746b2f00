"""The Search page."""

from woo_assist.ui.search.page import show_search

show_search()
