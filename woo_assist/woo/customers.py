"""Customer accounts as a store sends them. Guests have none."""

from woo_assist.woo.orders import Address
from woo_assist.woo.records import Markup, Record, Text
from woo_assist.woo.store_time import GmtTime


class Account(Record):
    id: int
    email: Text = ""
    first_name: Markup = ""
    last_name: Markup = ""
    username: Text = ""
    role: Text = ""
    date_created_gmt: GmtTime | None = None
    billing: Address = Address()
    shipping: Address = Address()

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip() or self.billing.name
