"""Alembic's entry point. `db.migrate` hands it an open connection."""

from alembic import context

from woo_assist.db.schema import METADATA

context.configure(connection=context.config.attributes["connection"], target_metadata=METADATA, render_as_batch=True)
with context.begin_transaction():
    context.run_migrations()
