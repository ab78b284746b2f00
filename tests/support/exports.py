from sqlalchemy import func, insert, select

from woo_assist.csv_text import MAX_ROWS


def outgrow_an_export(db, table, which):
    """Doubles the rows that meet the condition until an export cannot hold them."""
    columns = [column for column in table.c if not column.primary_key]
    with db.write() as session:
        run = session.connection().execute
        while 0 < run(select(func.count()).select_from(table).where(which)).scalar_one() <= MAX_ROWS:
            run(insert(table).from_select(columns, select(*columns).where(which)))
