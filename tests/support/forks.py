"""Python programs as processes of their own, forked from one that has done the importing, which takes seconds.

A test of what happens while Python starts, such as how it reads the locale, needs `subprocess`.
"""

import gc
import multiprocessing
import os
import runpy
import sys
import tempfile
from pathlib import Path
from types import ModuleType

WOO_ASSIST = str(Path(sys.executable).with_name("woo-assist"))
PATIENCE = 180

_PAGES = "chat", "inbox", "approvals", "search", "attention", "stores", "settings", "telemetry"
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(
    ["pytest", "pandas", "streamlit.web.cli", "woo_assist.cli.main", "woo_assist.console", "woo_assist.demo.server"]
    + ["streamlit.emojis", "streamlit.web.server.starlette.starlette_app", "httpcore", "anyio._backends._asyncio"]
    + ["uvloop", "uvicorn.protocols.http.auto", "uvicorn.protocols.websockets.auto"]
    + [f"woo_assist.ui.{page}.page" for page in _PAGES]
)


class Fork:
    """Runs `python ARGUMENTS`: a script's path, `-m MODULE` or `-c CODE`, then its own arguments. Leaving kills it."""

    def __init__(self, *arguments, env, cwd=None, typed=""):
        self._folder = tempfile.TemporaryDirectory()
        self._streams = [Path(self._folder.name, name) for name in ("input", "output", "errors")]
        for path, text in zip(self._streams, (typed, "", ""), strict=True):
            path.write_text(text, encoding="utf-8")
        self.process = _forks.Process(target=_run, args=([*map(str, arguments)], env, cwd, self._streams))
        # The child would first run `__main__` again, which an earlier AppTest has replaced with its page.
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            self.process.start()
        finally:
            sys.modules["__main__"] = main

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.join()
        self._folder.cleanup()

    @property
    def output(self):
        return self._streams[1].read_text(encoding="utf-8")

    @property
    def errors(self):
        return self._streams[2].read_text(encoding="utf-8")

    def wait(self):
        """Gives its exit status."""
        self.process.join(PATIENCE)
        assert self.process.exitcode is not None, f"it never ended:\n{self.output}{self.errors}"
        return self.process.exitcode


def _run(arguments, env, cwd, streams):
    from streamlit.components.v2.component_manager import BidiComponentManager

    gc.freeze()
    # Or each server reads every installed package's metadata to look for components, of which the console has none.
    BidiComponentManager.discover_and_register_components = lambda *_, **__: None
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd or ".")
    sys.stdin = streams[0].open(encoding="utf-8")
    for number in (1, 2):
        os.dup2(os.open(streams[number], os.O_WRONLY), number)
    first, *rest = arguments
    if first == "-c":
        sys.argv = [first, *rest[1:]]
        exec(rest[0], {"__name__": "__main__"})
    elif first == "-m":
        sys.argv = rest
        runpy.run_module(rest[0], run_name="__main__")
    else:
        sys.argv = arguments
        runpy.run_path(first, run_name="__main__")
