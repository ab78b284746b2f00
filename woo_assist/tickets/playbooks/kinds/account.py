"""My password, my download, or delete my data."""

from woo_assist.tickets.playbooks import calls
from woo_assist.tickets.playbooks.case import Case
from woo_assist.tickets.playbooks.money import payment_awaited
from woo_assist.tickets.playbooks.resolution import Handling, say
from woo_assist.tickets.playbooks.standstill import called_off
from woo_assist.tickets.requests import Request


def handle(request: Request, case: Case) -> Handling:
    if request.topic == "erase":
        notice = (
            "After the reply, this ticket waits until an admin erases the customer: in wp-admin under Tools › Erase "
            "Personal Data, and here under Settings › Erase a customer. Tell an admin."
        )
        return Handling(opening=(say("erasing"),), notices=(notice,), waits_for="erasing", is_general=True)
    if request.topic == "download":
        return _download(case)
    return Handling(opening=(say("password", reset_link=case.facts.reset_link),), is_general=True)


def _download(case: Case) -> Handling:
    order, downloads = case.order.order, case.facts.downloads
    if stopped := called_off(case):
        return stopped
    if unpaid := payment_awaited(case):
        return Handling(opening=(unpaid,))
    states = {each.access for each in downloads}
    if states == {"granted"}:
        return Handling(opening=(say("download_ready", downloads="\n".join(each.name for each in downloads)),))
    if states == {"guest"}:
        notice = "The store does not show whether a guest's links still work. wp-admin does."
        return Handling(calls=(calls.resend(order),), closing=(say("download_by_email"),), notices=(notice,))
    notices = tuple(f"{each.name}: {each.state}" for each in downloads) or ("The order has no downloads.",)
    return Handling(notices=notices, needs_decision=True)
