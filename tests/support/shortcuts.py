"""Work that every test would do again, with the same result, is done once."""

import hashlib
import os
import sys
from functools import cache, partial
from pathlib import Path

from sqlalchemy import create_engine
from sqlalchemy.engine.default import DefaultDialect
from sqlalchemy.util import LRUCache

from woo_assist.db import engine


def spare_repeated_work():
    # Container images often set this, and then each process that a test starts compiles the whole package again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False

    # Each HTTP client reads a whole file of authorities as it is made, but a folder only when it meets a certificate.
    if "WOO_CONTRACT_URL" not in os.environ:
        os.environ.pop("SSL_CERT_FILE", None)
        os.environ["SSL_CERT_DIR"] = str(Path(__file__).parent)

    # Each console derives its key, which is slow on purpose.
    hashlib.scrypt = cache(hashlib.scrypt)

    # Each console has an engine, which compiles every statement afresh, since its cache is keyed by its own dialect.
    DefaultDialect.__eq__ = lambda one, other: type(one) is type(other)
    DefaultDialect.__hash__ = lambda dialect: hash(type(dialect))
    engine.create_engine = partial(create_engine, execution_options={"compiled_cache": LRUCache(5000)})
