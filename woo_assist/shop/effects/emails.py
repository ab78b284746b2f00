"""Who is emailed, and what the customer can read."""

import re

from woo_assist.shop.effects.base import Effect, Severity, Sign, Wording, note_sign

NO_MAIL = (note_sign('Email ".*" sent.', denies=True),)


class NobodyEmailed(Effect):
    says = "Nobody is emailed."
    shows_as = NO_MAIL


class CustomerNotEmailed(Effect):
    says = "The customer is not emailed."
    shows_as = NO_MAIL


class EmailSwitchedOff(Effect):
    template: str
    title: Wording
    says = "The customer is not emailed: the store's “{title}” email is switched off."


class NoBillingEmail(Effect):
    says = "The customer is not emailed: the order has no billing email."
    depends_on = ("billing_email",)


class _SendsEmail(Effect):
    template: str
    title: Wording
    certain: bool = True
    """False where the store will not say whether the email is switched on."""
    about_new_order: bool = False
    """The store notes it on the order that the write makes, where no signs are looked for."""

    def signs(self) -> tuple[Sign, ...]:
        email = f'Email "{re.escape(self.title)}"'
        noted = note_sign(f"{email} sent."), note_sign(f"{email} failed to send.*", denies=True)
        return () if self.about_new_order else noted


class EmailsCustomer(_SendsEmail):
    email: str
    lasting = "The “{title}” email to {email} cannot be taken back."
    depends_on = ("billing_email",)

    def sentence(self) -> str:
        unless = "" if self.certain else ", unless the store has that email switched off"
        return f"Emails the customer at {self.email} (“{self.title}”){unless}."


class EmailsStaff(_SendsEmail):
    def sentence(self) -> str:
        may_have_gone = self.template == "new_order" and not self.about_new_order
        once = ", if that was not sent for this order before" if may_have_gone else ""
        return f"{'Emails' if self.certain else 'May email'} the store's staff (“{self.title}”){once}."


class EmailAsksToPay(Effect):
    says = "The order is unpaid, so the email asks the customer to pay."
    depends_on = ("status",)


class OrderGetsNumber(Effect):
    number: str
    says = "Sequential Order Numbers gives the order its next number, in place of #{number}."
    severity = Severity.WARNING
    lasting = "The order keeps its new number."
    shows_as = Sign(field="number"), Sign(field="meta._order_number")


class EmailsGoElsewhere(Effect):
    email: str
    has_account: bool

    def sentence(self) -> str:
        account = " The customer's account keeps its own email." if self.has_account else ""
        return f"Emails about this order go to {self.email} from now on; earlier ones are not sent again.{account}"


class NoteIsPrivate(Effect):
    says = "Only staff see this note. Nobody is emailed."
    lasting = "A note can be deleted only in wp-admin."
    shows_as = NO_MAIL


class CustomerCanReadNote(Effect):
    says = "The customer can read this note on the order's page."
    lasting = NoteIsPrivate.lasting


class SameNoteExists(Effect):
    added: Wording
    says = "The order already has the same note, {added}."
    severity = Severity.WARNING


class SetsBuyersNote(Effect):
    replaces: bool

    def sentence(self) -> str:
        how = "Replaces" if self.replaces else "Shows as"
        return f"{how} the buyer's own message from checkout. The customer can see it, but is not sent it."
