import json
import logging
import sys
from contextvars import copy_context

from woo_assist.logs import JsonLines, turn_id


def test_a_line_has_the_turn_and_the_place_of_an_error_but_not_its_text():
    def line():
        turn_id.set("abc123")
        try:
            int("ann@" + "example.com")
        except ValueError:
            record = logging.LogRecord("woo_assist.x", logging.ERROR, "", 0, "A turn failed", (), sys.exc_info())
        return JsonLines().format(record)

    text = copy_context().run(line)
    assert {"turn_id": "abc123", "error": "ValueError", "level": "error"}.items() <= json.loads(text).items()
    assert "test_logs.py" in text
    assert "ann@example.com" not in text
