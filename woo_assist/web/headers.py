"""The headers on every response. The Content-Security-Policy is the second line behind literal text."""

import base64
import hashlib
from collections.abc import Iterable


def security_headers(inline_scripts: Iterable[str]) -> dict[str, str]:
    """No script in a page runs but those given."""
    return {
        "Content-Security-Policy": _policy(inline_scripts),
        "X-Content-Type-Options": "nosniff",
        # With no-referrer, a browser would send the sign-in form with "Origin: null".
        "Referrer-Policy": "same-origin",
    }


def _policy(inline_scripts: Iterable[str]) -> str:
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
