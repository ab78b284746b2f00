"""Switches and tuning."""

from typing import Any

from sqlmodel import JSON, Field, SQLModel


class SettingRow(SQLModel, table=True):
    __tablename__ = "setting"

    name: str = Field(primary_key=True)
    value: Any = Field(sa_type=JSON)
