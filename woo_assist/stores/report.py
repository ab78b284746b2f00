"""What a connection check found, and what to do about each fault."""

from datetime import datetime
from enum import StrEnum

from woo_assist.errors import InvalidInput
from woo_assist.stores.store import MINIMUM_VERSION_TEXT
from woo_assist.values import Frozen
from woo_assist.woo.profile import StoreProfile

KEYS_SCREEN = "WooCommerce > Settings > Advanced > REST API"


class Fault(StrEnum):
    # The store cannot be used.
    UNREACHABLE = "unreachable"
    BAD_CERTIFICATE = "bad_certificate"
    BLOCKED = "blocked"
    REDIRECT = "redirect"
    PLAIN_PERMALINKS = "plain_permalinks"
    NOT_WOOCOMMERCE = "not_woocommerce"
    CLOSED_INDEX = "closed_index"
    TOO_OLD = "too_old"
    WRONG_KEY = "wrong_key"
    WRONG_PASSWORD = "wrong_password"
    WRITE_ONLY_KEY = "write_only_key"
    STRIPPED_AUTHORIZATION = "stripped_authorization"
    NO_ROLE = "no_role"
    # The store can be used.
    READ_ONLY = "read_only"
    WRITES_BLOCKED = "writes_blocked"
    NOISE = "noise"
    NO_COUNTS = "no_counts"
    ANALYTICS_FAILED = "analytics_failed"


_FIXES = {
    Fault.UNREACHABLE: "Check the address, and that the site opens in a browser. Then try again.",
    Fault.BAD_CERTIFICATE: (
        "Have the host renew or complete the certificate. For a private authority, set SSL_CERT_FILE for the console."
    ),
    Fault.BLOCKED: (
        "Wait for any maintenance to end, or have the host or security plugin let this server reach /wp-json/."
    ),
    Fault.REDIRECT: "Redirects are not followed, since a change sent through one would be lost.",
    Fault.PLAIN_PERMALINKS: (
        "In WordPress, open Settings > Permalinks, choose any structure but Plain, and save. "
        "If one is chosen already, have the host turn on URL rewriting."
    ),
    Fault.NOT_WOOCOMMERCE: "Give the address of the store's home page, and see that WooCommerce is active there.",
    Fault.CLOSED_INDEX: (
        "Let visitors read /wp-json/ in the security plugin, or connect with a working application password."
    ),
    Fault.TOO_OLD: f"Update WooCommerce to {MINIMUM_VERSION_TEXT} or later.",
    Fault.WRONG_KEY: f"Copy both values again, or make a new Read/Write key under {KEYS_SCREEN}.",
    Fault.WRONG_PASSWORD: (
        "Make a new application password under Users > Profile. The password for signing in does not work here, "
        "and some security plugins turn application passwords off."
    ),
    Fault.WRITE_ONLY_KEY: f"Set the key's permissions to Read/Write under {KEYS_SCREEN}.",
    Fault.STRIPPED_AUTHORIZATION: (
        "Have the host pass that header to PHP, or use a REST key and choose to send it in the query string "
        "(--key-in-query on the command line). If neither helps, the credentials are wrong too."
    ),
    Fault.NO_ROLE: "Give that WordPress user the Shop manager role, or use the credentials of one who has it.",
    Fault.READ_ONLY: (
        f"To allow changes, set the key's permissions to Read/Write under {KEYS_SCREEN}, "
        "for a user who may edit orders, and check again."
    ),
    Fault.WRITES_BLOCKED: "Check again. If it lasts, have the host allow POST and PUT requests to /wp-json/.",
    Fault.NOISE: "The console reads past it. To be rid of it, turn off PHP's display_errors, or fix the plugin.",
    Fault.NO_COUNTS: "Have the host pass on the X-WP-Total header. A PHP notice before the answer also removes it.",
    Fault.ANALYTICS_FAILED: "See whether the Analytics screens open in WooCommerce, and check again.",
}

# An outage can look like any of the others: hosts put up redirects, 404 pages and default certificates during one,
# and WooCommerce's routes vanish while it is being updated.
_LASTING = frozenset(
    {
        Fault.TOO_OLD,
        Fault.WRONG_KEY,
        Fault.WRONG_PASSWORD,
        Fault.WRITE_ONLY_KEY,
        Fault.STRIPPED_AUTHORIZATION,
        Fault.NO_ROLE,
    }
)


class Finding(Frozen):
    fault: Fault
    text: str

    @property
    def fix(self) -> str:
        return _FIXES[self.fault]

    @property
    def may_pass(self) -> bool:
        """Whether it could go away by itself."""
        return self.fault not in _LASTING

    def __str__(self) -> str:
        return f"{self.text} {self.fix}"


class Report(Frozen):
    problem: Finding | None = None
    """Why the store cannot be used."""
    warnings: tuple[Finding, ...] = ()
    profile: StoreProfile | None = None
    can_write: bool | None = None
    """None if the check could not tell."""
    analytics: str | None = None
    """How fresh the sales figures are, in words."""
    checked_at: datetime

    @property
    def usable(self) -> bool:
        return self.problem is None

    def facts(self) -> list[tuple[str, str]]:
        """What was learnt of the store, each with its label."""
        access = {True: "Read and write", False: "Read only", None: None}[self.can_write]
        found = [("Access", access), ("Analytics", self.analytics)]
        return [*(profile_facts(self.profile) if self.profile else ()), *((k, v) for k, v in found if v)]


def profile_facts(profile: StoreProfile) -> list[tuple[str, str]]:
    version = profile.version + ", newer than the console has been tested on" * profile.is_newer_than_tested
    found = (
        [("Also runs", ", ".join(profile.setup.capabilities))] if profile.setup and profile.setup.capabilities else []
    )
    return [("WooCommerce", version), ("Time zone", str(profile.zone)), ("Currency", profile.currency.code), *found]


class CheckFailed(InvalidInput):
    """A store was not added or changed, because it could not be used as given."""

    def __init__(self, problem: Finding) -> None:
        super().__init__(f"Nothing was saved. {problem}")
        self.problem = problem
