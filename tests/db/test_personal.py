"""Erasing and retention reach only what a table declares, so nothing may be left undeclared."""

import pytest
from sqlalchemy import Boolean, Date, DateTime, Float, Integer, Numeric

from woo_assist.db.schema import METADATA, TABLES

WITHOUT_TEXT = (Boolean, Date, DateTime, Float, Integer, Numeric)


def holds_text(column):
    return not isinstance(getattr(column.type, "impl_instance", column.type), WITHOUT_TEXT)


@pytest.mark.parametrize("table", METADATA.sorted_tables, ids=str)
def test_every_table_and_text_column_is_classified(table):
    assert hasattr(TABLES[table.name], "personal"), "Give the table a `personal`: see woo_assist/db/personal.py."
    if (personal := TABLES[table.name].personal) is None:
        return
    links = {**personal.about, **personal.part_of}
    named = {*links, *personal.clear, *personal.delete, *personal.keep}
    texts = {column.name for column in table.columns if holds_text(column) and not column.foreign_keys}
    assert texts - named == set(), "Put each of these columns in `clear` or `keep`."
    assert named <= set(table.columns.keys())
    assert not (personal.clear and personal.delete)
    assert set(personal.keep).isdisjoint([*personal.clear, *personal.delete])
    assert set(personal.clear).isdisjoint(table.primary_key.columns.keys())
    for kind in links.values():
        is_record = kind in ("order", "subscription", "customer") and "store" in table.columns
        assert is_record or (TABLES[kind].personal and len(METADATA.tables[kind].primary_key) == 1)
