"""The headers on every response. The Content-Security-Policy is the second line behind literal text."""

import base64
import hashlib
import re
from functools import cache
from importlib.resources import files

from woo_assist.ui.focus import FOCUS_SCRIPT
from woo_assist.ui.reveal import REVEAL_SCRIPT

RELOAD_SCRIPT = "location.reload()"


@cache
def security_headers() -> dict[str, str]:
    return {
        "Content-Security-Policy": _policy(),
        "X-Content-Type-Options": "nosniff",
        # With no-referrer, a browser would send the sign-in form with "Origin: null".
        "Referrer-Policy": "same-origin",
    }


def _policy() -> str:
    index_page = files("streamlit").joinpath("static/index.html").read_text(encoding="utf-8")
    inline_scripts = re.findall(r"<script>(.*?)</script>", index_page, re.DOTALL)
    inline_scripts += [FOCUS_SCRIPT, RELOAD_SCRIPT, REVEAL_SCRIPT]
    directives = {
        "default-src": "'self'",
        "script-src": " ".join(["'self'", "'wasm-unsafe-eval'", *map(_script_hash, inline_scripts)]),
        "style-src": "'self' 'unsafe-inline'",
        "img-src": "'self' data: blob:",
        "font-src": "'self' data:",
        "connect-src": "'self' data: blob:",
        "worker-src": "'self' blob:",
        "object-src": "'none'",
        "base-uri": "'none'",
        "form-action": "'self'",
        "frame-ancestors": "'none'",
    }
    return "; ".join(f"{name} {sources}" for name, sources in directives.items())


def _script_hash(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
