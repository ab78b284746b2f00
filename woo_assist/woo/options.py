"""Single WooCommerce settings."""

from pydantic import JsonValue

from woo_assist.values import Frozen
from woo_assist.woo.errors import StoreRefused
from woo_assist.woo.reader import StoreReader


class _Option(Frozen):
    value: JsonValue = None


async def fetch_option(reader: StoreReader, group: str, name: str) -> str:
    """The setting's value, or "" where it is unset or the store does not show it."""
    try:
        option = await reader.one(_Option, f"wc/v3/settings/{group}/{name}")
    except StoreRefused as error:
        if error.status >= 500:
            raise
        return ""
    return str(option.value or "") if option else ""
