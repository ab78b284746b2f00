"""Tickets that arrive by themselves, from a mailbox or a helpdesk, and the replies that go back by mail."""
