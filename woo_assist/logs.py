"""Structured logs: a JSON object a line, with the turn's id, and no secrets or customer data."""

import json
import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path

turn_id: ContextVar[str | None] = ContextVar("turn_id", default=None)


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if turn := turn_id.get():
            line["turn_id"] = turn
        if record.exc_info and record.exc_info[0]:
            # The type and the place, but never the text: an exception quotes the data that it failed on.
            kind, _, trace = record.exc_info
            line["error"] = kind.__name__
            line["stack"] = [
                f"{'/'.join(Path(frame.filename).parts[-3:])}:{frame.lineno} {frame.name}"
                for frame in traceback.extract_tb(trace)
            ]
        return json.dumps(line, ensure_ascii=False)


def log_as_json(level: int = logging.INFO) -> None:
    """Send this program's log to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("woo_assist").setLevel(level)


def silence_request_log() -> None:
    """httpx logs each URL at INFO, and a URL can hold a key, a webhook's token or a customer's email."""
    for name in ("httpx", "httpcore"):
        logging.getLogger(name).setLevel(logging.WARNING)
