"""Waiting for something that another thread or process does."""

import time


def eventually(look, patience=60):
    """The first true value that `look` gives."""
    began = time.monotonic()
    while not (found := look()):
        waited = time.monotonic() - began
        assert waited < patience, "it never happened"
        time.sleep(0.02 if waited < 1 else 0.1)
    return found


def ended(chat, turn):
    """A turn's telemetry is stored after its outcome, so this also waits until its runner has let go of it."""
    done = eventually(lambda: (now := chat.turn(turn.id)).outcome and now)
    eventually(lambda: chat._runner.saved_parts(turn.id) is None)
    return done
