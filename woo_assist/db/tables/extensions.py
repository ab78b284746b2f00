"""Where a store's further tools come from, and the tools found there."""

from datetime import datetime
from typing import Any, ClassVar

from sqlmodel import JSON, Field, ForeignKeyConstraint, SQLModel


class ToolSourceRow(SQLModel, table=True):
    """A store's own WordPress, or an MCP server that an admin added for it."""

    __tablename__ = "tool_source"
    personal: ClassVar = None

    store: str = Field(primary_key=True, foreign_key="store.slug")
    name: str = Field(primary_key=True)
    server: str | None = None
    """An MCP server's address and token, encrypted."""
    problem: str | None = None
    """What kept the last look from finding all its tools."""
    checked_at: datetime | None = None


class PluginToolRow(SQLModel, table=True):
    __tablename__ = "plugin_tool"
    __table_args__ = (
        ForeignKeyConstraint(
            ["store", "source"],
            ["tool_source.store", "tool_source.name"],
            name="fk_plugin_tool_source",
            ondelete="CASCADE",
        ),
    )
    personal: ClassVar = None

    store: str = Field(primary_key=True)
    name: str = Field(primary_key=True)
    source: str
    state: str
    marked_read_only: bool = False
    """An admin's word on an MCP tool. It lapses when the tool goes off."""
    fingerprint: str
    seen: str | None = None
    """The fingerprint that was last listed for review, or enabled."""
    unusable: str | None = None
    """Why its schema cannot be offered to a model."""
    definition: dict[str, Any] = Field(sa_type=JSON)
    parameters: dict[str, Any] = Field(sa_type=JSON)
    """Its schema as a model is sent it."""
