"""Spares the tests work that each would do again, and that none of them is about."""

import hashlib
import os
import sys
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from argon2 import PasswordHasher
from sqlalchemy import create_engine
from sqlalchemy.engine.default import DefaultDialect
from sqlalchemy.util import LRUCache

from woo_assist.access import passwords
from woo_assist.db import engine


def spare_repeated_work():
    # Container images often set this, and then each process that a test starts compiles the whole package again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False

    # A test's threads wake each other all the time. So marked, Linux lets the waker finish before it runs the woken.
    with suppress(AttributeError, OSError):
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))

    # Each HTTP client reads a whole file of authorities as it is made, but a folder only when it meets a certificate.
    if "WOO_CONTRACT_URL" not in os.environ:
        os.environ.pop("SSL_CERT_FILE", None)
        os.environ["SSL_CERT_DIR"] = str(Path(__file__).parent)

    # Deriving a console's key and hashing a password are slow on purpose.
    passwords.PasswordHasher = partial(PasswordHasher, time_cost=1, memory_cost=8, parallelism=1)
    hashlib.scrypt = cache(hashlib.scrypt)

    # Each console has an engine, which compiles every statement again, since its cache is keyed by its own dialect.
    DefaultDialect.__eq__ = lambda one, other: type(one) is type(other)
    DefaultDialect.__hash__ = lambda dialect: hash(type(dialect))
    engine.create_engine = partial(create_engine, execution_options={"compiled_cache": LRUCache(5000)})
