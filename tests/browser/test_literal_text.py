"""Escaping leans on how Streamlit's front end reads Markdown, so only a browser can vouch for it."""

import json
import random
import re
import string
from pathlib import Path

import pytest

from tests.support.browser import block_outside_requests, serve

pytestmark = pytest.mark.browser

# Plain prose in a reply too: none of these is Markdown that a reply may use.
INLINE = [
    "5$/10$",
    "SKU:abc[12]",
    ":green-badge[Approved]",
    "![x](http://shop.invalid/x.png)",
    "[pay here](https://shop.invalid) <https://shop.invalid>",
    "https://shop.invalid/a_b_c?x=1&y=2 www.shop.invalid WWW.SHOP.INVALID",
    "ann@example.com mailto:ann@example.com",
    '<img src="http://shop.invalid/y.png"> <b>x</b> <br>',
    ":material/check: :material_check: :smile: :streamlit: :+1:",
    "a -> b <- c <-> d -- e >= f <= g ~= h",
    "a*b*c snake_case_names __init__ 2*3*4",
    "~~gone~~ &amp; &#42; $$x^2$$ %{y}",
    "#1042 O’Brien (503) 555-0142 Zoë 山田 at 10:30!",
    "[a]: http://shop.invalid",
]
BLOCKS = ["# one", "- one", "+ one", "1. one", "1042) one", "> one", "---", "**a** _b_ `c`", "C:\\new\\*", "| a | b |"]
LINES = ["one\ntwo", "one\n\n\ntwo", "one\n===", "a | b\n--|--", "one\n    two  three\n 1. four", "```\nx\n```"]
PIECES = [*string.punctuation, *"  aZ19é", "www.", "http://", "a.co", "a@b.co", ":red[", ":smile:", "->", "--", "![x]("]
RICH = """\
## Order #1042

**Total:** 5$/10$, *paid* with `a*b*c`.
Second line

1. one
   - nested :red[x]
2. two

> quoted www.shop.invalid

| SKU | Note |
|---|--:|
| a\\|b | ![x](http://shop.invalid/z.png) |

```mermaid
graph TD; A-->B
```

1042. first
1050. second
"""


def noise(seed, count, pieces):
    rng = random.Random(seed)
    texts = ("".join(rng.choices(pieces, k=rng.randint(1, 14))).strip() for _ in range(count))
    return list(dict.fromkeys(filter(None, texts)))


LABELS = INLINE + BLOCKS + LINES + noise(1, 15, PIECES)
TEXTS = {
    "markdown": INLINE + BLOCKS + LINES + noise(2, 400, [*PIECES, "\n"]),
    **dict.fromkeys(["bold", "caption", "error", "button", "checkbox", "expander"], LABELS),
    "reply": INLINE + [f"x {text}" for text in noise(3, 100, [p for p in PIECES if p not in "*_`\\"])],
    "noise": [f"x\n\n{text}" for text in noise(4, 100, [*PIECES, "\n", "**", "```", "\n- ", "\n> "])],
    "rich": [RICH],
    "chart": INLINE,
}


@pytest.fixture(scope="module")
def screen(chromium, tmp_path_factory):
    folder = tmp_path_factory.mktemp("literal")
    (folder / "texts.json").write_text(json.dumps(TEXTS))
    options = "--server.address 127.0.0.1 --server.port {port} --server.headless true --browser.gatherUsageStats false"
    script = Path(__file__).with_name("literal_text_app.py")
    command = ["-m", "streamlit", "run", script, *options.split(), "--", folder / "texts.json"]
    with serve(command, cwd=folder) as url, chromium.open().new_page() as page:
        outside = block_outside_requests(page, url)
        page.set_default_timeout(120_000)
        page.goto(url)
        page.locator(".ytick").first.wait_for()
        page.locator(".st-key-rich pre").wait_for()
        page.wait_for_function("!document.querySelector('[data-testid=stSkeleton]')")
        yield page, outside


def shown(page, kind):
    texts = page.locator(
        f".st-key-{kind} [data-testid$=MarkdownContainer], .st-key-{kind} [data-testid$=CaptionContainer]"
    )
    return [text.replace("\xa0", " ") for text in texts.all_inner_texts()]


@pytest.mark.parametrize("kind", ["markdown", "bold", "caption", "error", "button", "checkbox", "expander", "reply"])
def test_text_is_shown_as_typed(screen, kind):
    typed = [re.sub(r" +\n", "\n", text) for text in TEXTS[kind]]
    assert [pair for pair in zip(typed, shown(screen[0], kind), strict=True) if pair[0] != pair[1]] == []


def test_literal_text_is_not_styled(screen):
    assert screen[0].locator(".st-key-markdown :is(em, strong, del, code, li, h1, h2, hr, table)").count() == 0


def test_nothing_is_linked_or_fetched(screen):
    page, outside = screen
    assert page.locator("[data-testid=stMain] :is(a[href]:not(.modebar-btn), img, .katex)").count() == 0
    assert outside == []


def test_a_reply_keeps_its_structure(screen):
    rich = screen[0].locator(".st-key-rich")
    expected = {
        "h2": ["Order #1042"],
        "strong": ["Total:"],
        "em": ["paid"],
        "p code": ["a*b*c"],
        "ol ul li": ["nested :red[x]"],
        "blockquote": ["quoted www.shop.invalid"],
        "td": ["a|b", "![x](http://shop.invalid/z.png)"],
        "pre": ["graph TD; A-->B"],
    }
    assert {tag: [text.strip() for text in rich.locator(tag).all_inner_texts()] for tag in expected} == expected
    assert "5$/10$, paid with a*b*c.\nSecond line" in rich.inner_text()
    assert "1050. second" in rich.inner_text()


def test_chart_labels_are_shown_as_typed(screen):
    assert screen[0].locator(".ytick text").all_text_contents() == TEXTS["chart"]
