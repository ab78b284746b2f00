"""Copies every row of one database into another with the same schema, of either kind."""

from sqlalchemy import Connection, Table, func, select

from woo_assist.db.engine import Database
from woo_assist.db.schema import METADATA

_BATCH = 1000


def copy_rows(source: Database, target: Connection) -> int:
    """As of one moment, even while the source is in use. Gives the number of rows."""
    copied = 0
    with source.engine.connect() as reading:
        if source.is_sqlite:
            reading.exec_driver_sql("BEGIN")
        else:
            reading.execution_options(isolation_level="REPEATABLE READ")
        for table in METADATA.sorted_tables:
            for rows in reading.execute(select(table).execution_options(yield_per=_BATCH)).mappings().partitions():
                target.execute(table.insert(), [dict(row) for row in rows])
                copied += len(rows)
            _continue_numbering(target, table)
    return copied


def _continue_numbering(target: Connection, table: Table) -> None:
    """PostgreSQL would otherwise hand out id 1 again."""
    if target.dialect.name == "postgresql" and (id := table.autoincrement_column) is not None:
        target.execute(select(func.setval(func.pg_get_serial_sequence(table.name, id.name), func.max(id))))
