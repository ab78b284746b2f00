"""Switches and tuning."""

from typing import Any, ClassVar

from sqlmodel import JSON, Field, SQLModel


class SettingRow(SQLModel, table=True):
    __tablename__ = "setting"
    personal: ClassVar = None

    name: str = Field(primary_key=True)
    value: Any = Field(sa_type=JSON)
