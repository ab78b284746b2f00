"""Which stored rows are one customer's. It only reads.

A row is theirs if it is about one of their records, holds their email, or holds their phone number and is about nobody
else. A row that has only their name, or their phone number on someone else's record, is for the admin to decide. So is
another customer's ticket that quotes their email, which otherwise loses only that.
"""

from collections.abc import Collection, Iterator
from typing import Any

from sqlalchemy import Text, cast
from sqlalchemy import select as select_columns
from sqlmodel import Session, col, select

from woo_assist.db.schema import TABLES
from woo_assist.db.tables.approvals import ProposalAskRow, ProposalRecordRow, ProposalRow
from woo_assist.db.tables.attention import AttentionRow
from woo_assist.db.tables.conversations import ConversationRow, TurnRow
from woo_assist.db.tables.inbox import TicketMessageRow, TicketOrderRow, TicketRow
from woo_assist.db.tables.stores import StoreRow
from woo_assist.erasing.customer import Details, KnownCustomer, plain
from woo_assist.erasing.rows import CUSTOMERS_RECORDS, PERSONAL, Rows, id_of, searched_columns, texts_of
from woo_assist.stores.buyers import StoreRecord
from woo_assist.tools.coupons.create import CouponsCreate

_BATCH = 500


class Survey:
    def __init__(self, session: Session, customer: KnownCustomer, chosen: Collection[str]) -> None:
        """`chosen` has the ids of the doubtful rows that the admin says are theirs. It adds to `customer`."""
        self._session = session
        self._customer = customer
        self.chosen = chosen
        self.rows = Rows(session)
        self.quoting: list[ProposalRow] = []
        """Proposals about other records, whose `words` repeat a question that is cleared."""

        stores = session.exec(select(StoreRow.slug)).all()
        customer.records |= {
            (store, f"customer:{email}") for store in stores for email in customer.emails
        }  # As a guest.
        self._add_by_record()
        self._learn_from_cards()
        self.details = Details(customer)
        doubtful = []
        for row, text in (found for name in PERSONAL for found in self._search(name)):
            is_unlinked = self.details.has_phone(text) and not self._records_of(row) - customer.records
            is_theirs = is_unlinked or self.details.has_email(text)
            if id_of(row) in chosen or (is_theirs and not self._is_in_anothers_ticket(row)):
                self.rows.add(row)
            else:
                doubtful.append(row)
        self._follow()
        if coupons := self._coupons_made_for_them():
            customer.records |= coupons
            self._add_by_record()
            self._follow()
        self._add_conversations()
        doubtful = [row for row in doubtful if row not in self.rows]
        self.mentioning = [row for row in doubtful if self.details.has_email(plain("\n".join(texts_of(row))))]
        self.doubtful = [row for row in doubtful if not any(each in doubtful for each in self._parents(row))]

    # By record

    def _add_by_record(self) -> None:
        session, records = self._session, self._customer.records
        self.rows.add_about(records)
        self.rows.add(*(row for row in session.exec(select(AttentionRow)) if self._records_of(row) & records))
        named = select(ProposalRow, ProposalRecordRow.key).join(ProposalRecordRow)
        for row, key in session.exec(named.where(col(ProposalRecordRow.key).in_({record for _, record in records}))):
            if (row.store, key) in records:
                self.rows.add(row)
        coupons = select(ProposalRow).filter_by(tool=CouponsCreate.tool).execution_options(yield_per=_BATCH)
        self.rows.add(*[row for row in session.exec(coupons) if self._records_of(row) & records])
        turns = select(TurnRow.id, ConversationRow.store, TurnRow.records).join(ConversationRow)
        ids = [
            id
            for id, store, returned in session.exec(turns.execution_options(yield_per=_BATCH))
            if any((store, f"{family}:{record}".lower()) in records for family, record in returned)
        ]
        self.rows.add(*(session.get(TurnRow, id) for id in ids))

    def _records_of(self, row: Any) -> set[StoreRecord]:
        """The orders, subscriptions and customers that a row is about."""
        if isinstance(row, TurnRow):
            store = self._session.get_one(ConversationRow, row.conversation_id).store
            records = {(store, f"{family}:{id}".lower()) for family, id in row.records}
        elif isinstance(row, ProposalRow):
            # A coupon names the order that it was made for only as where its note goes.
            records = {(row.store, each["key"]) for each in row.plan["records"]}
            records |= {(row.store, f"order:{each['note_on']}") for each in row.plan["records"] if each.get("note_on")}
        elif isinstance(row, AttentionRow):
            records = {(row.store, f"order:{item['order_id']}") for item in row.found.get("items", ())}
        else:
            about = ((kind, getattr(row, column)) for column, kind in row.personal.about.items())
            records = {(row.store, f"{kind}:{id}") for kind, id in about if id and kind in CUSTOMERS_RECORDS}
            records.update(*map(self._records_of, self._parents(row)))
        return {each for each in records if each[1].partition(":")[0] in CUSTOMERS_RECORDS}

    def _parents(self, row: Any) -> list[Any]:
        links = {**row.personal.about, **row.personal.part_of}.items()
        ids = ((kind, getattr(row, column)) for column, kind in links if kind not in CUSTOMERS_RECORDS)
        return list(filter(None, (self._session.get(TABLES[kind], id) for kind, id in ids if id)))

    def _is_in_anothers_ticket(self, row: Any) -> bool:
        """They did not write in it, and it is about someone else's order or comes from someone else who has one."""
        if not isinstance(row, TicketRow):
            return bool(row.personal.part_of) and any(map(self._is_in_anothers_ticket, self._parents(row)))
        senders = set(self._session.exec(select(TicketMessageRow.sender).filter_by(ticket_id=row.id))) - {""}
        buyers = set(self._session.exec(select(TicketOrderRow.buyer).filter_by(ticket_id=row.id)))
        is_known = self._records_of(row) - self._customer.records or senders & buyers
        return bool(is_known) and not senders & self._customer.emails

    def _coupons_made_for_them(self) -> set[StoreRecord]:
        made = (row for row in self.rows.of("proposal") if row.tool == CouponsCreate.tool)
        keys = {
            (row.store, record["key"]) for row in made for record in row.plan["records"] if not record.get("erased")
        }
        return keys - self._customer.records

    # By text

    def _learn_from_cards(self) -> None:
        """A store that has erased them no longer gives their name or phone number."""
        theirs = {record for _, record in self._customer.records if "@" not in record}
        parts = (part for turn in self.rows.of("turn") for part in turn.parts)
        for card in (card for part in parts for card in part.get("cards", ())):
            if str(card.get("email")).lower() in self._customer.emails and f"{card['family']}:{card['id']}" in theirs:
                self._customer.names.add(card.get("buyer") or card["title"])
                self._customer.phones |= {card.get("phone") or ""} - {""}
        self._customer.names -= self._customer.emails

    def _search(self, name: str) -> Iterator[tuple[Any, str]]:
        """Each row of a table that holds one of their details, with its text."""
        table = TABLES[name].__table__
        as_text = (cast(table.columns[column], Text) for column in searched_columns(name))
        size, query = len(table.primary_key), select_columns(*table.primary_key, *as_text)
        texts = (
            (values[:size], plain("\n".join(filter(None, values[size:]))))
            for values in self._session.connection().execute(query.execution_options(yield_per=_BATCH))
        )
        for key, text in [(key, text) for key, text in texts if self.details.has_any(text)]:
            if row := self._session.get(TABLES[name], key):
                yield row, text

    # By what belongs with it

    def _follow(self) -> None:
        size = None
        while size != (size := len(self.rows)):
            self.rows.follow_links()
            tickets: list[TicketRow] = self.rows.of("ticket")
            of_tickets = {ticket.conversation_id for ticket in tickets if ticket.conversation_id}
            self.rows.add_where(ConversationRow, col(ConversationRow.id).in_(of_tickets))
            self.rows.add_where(TurnRow, col(TurnRow.conversation_id).in_(of_tickets))
            asked = select(ProposalAskRow.proposal_id).where(col(ProposalAskRow.conversation_id).in_(of_tickets))
            self.rows.add_where(ProposalRow, col(ProposalRow.id).in_(asked))
            for id in {turn.conversation_id for turn in self.rows.of("turn")} - of_tickets:
                self._follow_talk(id)

    def _follow_talk(self, conversation_id: str) -> None:
        """After a turn about them alone, the talk is of them until someone else is looked up.

        A model can repeat their details in any later turn, so one that looked nothing up or has their name goes too.
        """
        is_of_them = False
        query = select(TurnRow).filter_by(conversation_id=conversation_id).order_by(col(TurnRow.number))
        for turn in self._session.exec(query).all():
            if records := self._records_of(turn):
                is_of_them = records <= self._customer.records
            elif turn in self.rows and self.details.has_email(plain("\n".join(texts_of(turn)))):
                is_of_them = True
            if is_of_them or not turn.records or self.details.has_any(plain("\n".join(texts_of(turn)))):
                self.rows.add(turn)
            if is_of_them:
                self.rows.add(*filter(_is_for_any_customer, self._asked_in(turn)))

    def _add_conversations(self) -> None:
        for turn in self.rows.of("turn"):
            self.rows.add(self._session.get(ConversationRow, turn.conversation_id))
            self.quoting += [row for row in self._asked_in(turn) if row.words and row not in self.rows]

    def _asked_in(self, turn: TurnRow) -> Collection[ProposalRow]:
        asks = select(ProposalRow).join(ProposalAskRow)
        here = ProposalAskRow.conversation_id == turn.conversation_id, ProposalAskRow.turn_id == turn.id
        return self._session.exec(asks.where(*here)).all()


def _is_for_any_customer(row: ProposalRow) -> bool:
    """A new coupon or a plugin's change names no record that says whom it is for."""
    return row.tool == CouponsCreate.tool or row.plan["records"][0]["key"].startswith("plugin:")
