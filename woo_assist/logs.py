"""Structured logs: a JSON object a line, with the turn's id, and no secrets or customer data."""

import json
import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path

from woo_assist.errors import DatabaseDown, DatabaseFault

turn_id: ContextVar[str | None] = ContextVar("turn_id", default=None)
_EXTRAS = ("turn_id", "proposal_id", "store", "seconds", "address", "error")


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            # asyncio puts an exception's text on the lines after the first.
            "message": record.getMessage().partition("\n")[0],
        }
        if turn := turn_id.get():
            line["turn_id"] = turn
        line |= {name: value for name in _EXTRAS if (value := getattr(record, name, None)) is not None}
        if record.exc_info and record.exc_info[0]:
            # The type and the place, but never the text: an exception quotes the data that it failed on.
            kind, _, trace = record.exc_info
            line["error"] = kind.__name__
            if kind is DatabaseFault or not issubclass(kind, DatabaseDown):
                line["stack"] = [
                    f"{'/'.join(Path(frame.filename).parts[-3:])}:{frame.lineno} {frame.name}"
                    for frame in traceback.extract_tb(trace)
                ]
        return json.dumps(line)


def log_as_json(level: int = logging.INFO) -> None:
    """Send this program's log to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("woo_assist").setLevel(level)


def adopt(logger: logging.Logger) -> None:
    """Take a library's logger off its own handlers, which print exceptions' text and the addresses asked for."""
    logger.handlers.clear()
    logger.propagate = True
    logger.setLevel(logging.WARNING)


def silence_request_log() -> None:
    """httpx logs each URL at INFO, and a URL can hold a key, a webhook's token or a customer's email."""
    for name in ("httpx", "httpcore"):
        logging.getLogger(name).setLevel(logging.WARNING)
    # The MCP SDK, one of whose loggers is named "client", quotes addresses and answers in its errors too.
    for name in ("httpx2", "httpcore2", "mcp.client", "mcp.shared", "client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
