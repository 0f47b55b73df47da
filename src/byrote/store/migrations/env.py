"""Alembic's entry point. The caller supplies the connection, already in a transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table="byrote_version")
context.run_migrations()
