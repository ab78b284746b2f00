"""Taking a chore that every process sees as due, so that one does it."""

from typing import Any

from sqlalchemy import ColumnElement, inspect
from sqlmodel import SQLModel, update

from woo_assist.db.engine import Database


def claim(db: Database, row: SQLModel, is_due: ColumnElement[bool], **values: Any) -> bool:
    """Set the values, which must make the row no longer due. False if another process came first."""
    key = {column.name: getattr(row, column.name) for column in inspect(type(row), raiseerr=True).primary_key}
    with db.write() as session:
        return bool(session.exec(update(type(row)).filter_by(**key).where(is_due).values(values)).rowcount)
