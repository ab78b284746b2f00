"""Anything else. Staff write the answer, or ask the chat."""

from woo_assist.tickets.playbooks.case import Case
from woo_assist.tickets.playbooks.resolution import Handling
from woo_assist.tickets.requests import Request


def handle(_: Request, case: Case) -> Handling:
    return Handling(needs_decision=True, is_general=not case.has_order)
