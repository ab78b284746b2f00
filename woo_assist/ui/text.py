"""Shows store text and model text as typed: Streamlit reads Markdown in nearly every string that it is given.

Text is escaped when it is drawn, never when it is stored. The escapes depend on Streamlit's front end, and
tests/browser/test_literal_text.py shows whether an upgrade keeps them.
"""

import html
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import takewhile

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

# Streamlit finds addresses, emoji, icons and arrows after it has decoded escapes. An empty directive parts the text.
_SPLIT = ":red[]"
_SPECIAL = re.compile(
    r"(?P<split>[:@](?! )|<(?=[-=])|-(?=[->])|[>~](?==))"
    r"|(?P<www>(?<=[wW]{3})\.)"
    r"|(?P<space>(?<= ) | (?= )|\t)"
    r"|[\\`*_\[\]{}<>&$~|:]|^[-+=#]|#(?!\w)|(?<=\d)[.)](?!\w)|!$"
)
_MAX_NESTING = 20
_LINE_BREAK = "\\\n"
_ALIGNMENTS = {"text-align:left": ":--", "text-align:center": ":-:", "text-align:right": "--:"}


def literal(text: str) -> str:
    """Markdown source that shows `text` as typed, in `st.markdown` and in labels. Outer white space is dropped.

    Not for `st.badge`, nor for `st.text`, `st.code` and data frames, which are literal already.
    """
    lines = [_escape(line.rstrip()) for line in text.strip().splitlines()]
    return _LINE_BREAK.join(lines).replace("\n ", "\n&nbsp;")


@lru_cache(maxsize=256)
def reply(markdown: str) -> str:
    """A model's Markdown with only its emphasis, lists, tables, quotes, headings and code left in force.

    Pass `anchors=False` to `st.markdown`, or headings get links.
    """
    tokens = _parser().parse(markdown)
    return literal(markdown) if _drops_text(markdown, tokens) else _blocks(SyntaxTreeNode(tokens).children)


def chart_label(text: str) -> str:
    """Text for a Plotly label, which reads some HTML, `%{…}` templates and `$…$` formulas."""
    escaped = html.escape(text, quote=False).replace("$", "&#36;").replace("%{", "&#37;{")
    return "<br>".join(escaped.splitlines())


def _escape(line: str) -> str:
    return _SPECIAL.sub(_entity, line)


def _entity(match: re.Match[str]) -> str:
    if match["space"]:
        return "&nbsp;"
    entity = f"&#{ord(match[0])};"
    if match["www"]:
        return _SPLIT + entity
    return entity + _SPLIT if match["split"] else entity


@cache
def _parser() -> MarkdownIt:
    rules = ["blockquote", "fence", "heading", "hr", "list", "table", "backticks", "emphasis", "escape", "newline"]
    return MarkdownIt("zero", {"maxNesting": _MAX_NESTING}).enable(rules)


def _drops_text(markdown: str, tokens: Sequence[Token]) -> bool:
    """The parser silently drops a row's surplus cells, as when a name holds `|`, and text nested too deep."""
    lines = re.split(r"\r\n?|\n", markdown)
    for at, token in enumerate(tokens):
        if token.level >= _MAX_NESTING - 1:
            return True
        if token.type == "tr_open" and token.map:
            row = takewhile(lambda inner: inner.type != "tr_close", tokens[at:])
            cells = re.split(r"(?<!\\)\|", lines[token.map[0]].strip(" \t>").strip("|"))
            if "".join(cells[sum(inner.type == "inline" for inner in row) :]).strip():
                return True
    return False


def _blocks(nodes: Sequence[SyntaxTreeNode]) -> str:
    source = ""
    for node in nodes:
        before = node.previous_sibling
        is_tight = before and before.type == "paragraph" and before.hidden and node.type == "bullet_list"
        source += ("\n" if is_tight else "\n\n") * bool(source) + _block(node)
    return source


def _block(node: SyntaxTreeNode) -> str:
    match node.type:
        case "heading":
            return f"{node.markup} {_inline(node)}"
        case "blockquote":
            return "> " + _blocks(node.children).replace("\n", "\n> ")
        case "bullet_list" | "ordered_list":
            return _list(node)
        case "table":
            return _table(node)
        case "fence":
            return _fence(node)
        case "hr":
            return "___"
        case _:
            return _inline(node)


def _list(node: SyntaxTreeNode) -> str:
    items = [(item.info + item.markup, _blocks(item.children)) for item in node.children]
    numbers = [int(item.info) for item in node.children if item.info]
    counts_up = all(number == numbers[0] + at for at, number in enumerate(numbers))
    if not counts_up and set(numbers) != {1}:
        # A browser would renumber "1042." and "1050." as 1042 and 1043.
        return "\n\n".join(f"{_escape(marker)} {body}" for marker, body in items)
    return "\n".join(f"{marker} " + body.replace("\n", "\n " + " " * len(marker)) for marker, body in items)


def _table(node: SyntaxTreeNode) -> str:
    rows = [row.children for section in node.children for row in section.children]
    lines = [[_inline(cell, in_table=True) for cell in row] for row in rows]
    lines.insert(1, [_ALIGNMENTS.get(str(cell.attrs.get("style")), "---") for cell in rows[0]])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _fence(node: SyntaxTreeNode) -> str:
    code = node.content.removesuffix("\n")
    if _is_rewritten(code):
        return literal(code)
    # The language is dropped because Streamlit draws some, such as mermaid, which can load images.
    fence = _backticks(code, at_least=3)
    return f"{fence}text\n{code}\n{fence}"


def _inline(node: SyntaxTreeNode, *, in_table: bool = False) -> str:
    tokens = [token for child in node.children if child.token for token in child.token.children or ()]
    tokens = [token for token in tokens if token.type != "text" or token.content]
    as_typed = _accidental_emphasis(tokens)
    source, text = [], ""
    for at, token in enumerate(tokens):
        if at in as_typed:
            text += token.markup
        elif token.type == "text" or _is_rewritten(token.content) or (in_table and "|" in token.content):
            text += token.content
        else:
            source += [_escape(text), _markup(token)]
            text = ""
    return "".join(source) + _escape(text)


def _markup(token: Token) -> str:
    if token.type == "code_inline":
        ticks = _backticks(token.content, at_least=1)
        padding = " " if token.content.strip() else ""
        return f"{ticks}{padding}{token.content}{padding}{ticks}"
    return token.markup if token.nesting else _LINE_BREAK


def _accidental_emphasis(tokens: Sequence[Token]) -> set[int]:
    """The places of markers that are part of a word, as in `a*b*c` and `__init__`."""
    opened, accidental = [], set()
    for at, token in enumerate(tokens):
        if token.nesting > 0:
            opened.append(at)
        elif token.nesting < 0:
            start = opened.pop()
            before = tokens[start - 1].content[-1:] if start else ""
            after = tokens[at + 1].content[:1] if at + 1 < len(tokens) else ""
            if token.markup == "__" or re.search(r"[A-Za-z0-9/=]", before) or re.search(r"[A-Za-z0-9]", after):
                accidental |= {start, at}
    return accidental


def _is_rewritten(code: str) -> bool:
    """Streamlit rewrites this in the source before parsing it, so even inside code."""
    return ":material/" in code


def _backticks(code: str, *, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall(r"`+", code))])
