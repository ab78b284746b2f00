"""The parts that a console's actions share."""

import ssl
from dataclasses import dataclass

from woo_assist.background import Background
from woo_assist.clock import Clock
from woo_assist.db.engine import Database
from woo_assist.llm.models import Models
from woo_assist.settings.environment import Environment
from woo_assist.settings.vault import Vault
from woo_assist.stores.directory import StoreDirectory
from woo_assist.telemetry.recorder import Recorder
from woo_assist.toolset import Toolsets


@dataclass(frozen=True)
class Services:
    environment: Environment
    db: Database
    background: Background
    clock: Clock
    tls: ssl.SSLContext
    directory: StoreDirectory
    toolsets: Toolsets
    models: Models
    recorder: Recorder
    vault: Vault
