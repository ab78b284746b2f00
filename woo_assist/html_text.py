"""A web page or an HTML mail as plain text, with `#` before headings, `-` before items and `>` before quotes."""

import re
from typing import Any

from woo_assist.errors import InvalidInput

_DECORATION = ["a", "b", "code", "del", "em", "hr", "i", "img", "s", "strong", "table", "video"]


def html_text(markup: str) -> str:
    from markdownify import MarkdownConverter  # 9 MB, which many processes never need.

    class _PlainConverter(MarkdownConverter):
        """Mail is laid out in tables, so a row is a line and no more."""

        def convert_td(self, el: Any, text: str, parent_tags: Any) -> str:
            return f"{text.strip()} "

        convert_th = convert_td

        def convert_tr(self, el: Any, text: str, parent_tags: Any) -> str:
            return f"{text.strip()}\n"

    converter = _PlainConverter(
        strip=_DECORATION, heading_style="atx", bullets="-", escape_asterisks=False, escape_underscores=False
    )
    try:
        text = converter.convert(markup)
    except RecursionError:
        raise InvalidInput("That HTML is nested too deeply to read. Paste its text instead.") from None
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in text.splitlines())).strip()
