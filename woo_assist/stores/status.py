"""What a check's report does to a store's row, and the store as an admin sees it."""

from dataclasses import dataclass
from enum import StrEnum

from woo_assist.db.engine import Database
from woo_assist.db.tables.stores import StoreRow
from woo_assist.errors import CannotSave
from woo_assist.stores.directory import find_row
from woo_assist.stores.report import Report
from woo_assist.stores.store import Store
from woo_assist.woo.setup import Setup


class ConnectionState(StrEnum):
    READY = "Ready"
    READ_ONLY = "Read only"
    NOT_ANSWERING = "Not answering"
    """A routine check failed in a way that may pass, and the store stays in use."""
    FAILED = "Check failed"
    DISABLED = "Disabled"
    REMOVED = "Removed"


@dataclass(frozen=True)
class StoreDetails:
    store: Store
    report: Report | None
    why_ineligible: str | None
    uses_rest_key: bool
    key_in_query: bool

    @property
    def state(self) -> ConnectionState:
        if self.store.removed:
            return ConnectionState.REMOVED
        if not self.store.enabled:
            return ConnectionState.DISABLED
        if self.why_ineligible:
            return ConnectionState.FAILED
        if self.report and self.report.problem:
            return ConnectionState.NOT_ANSWERING
        return ConnectionState.READY if self.store.can_write else ConnectionState.READ_ONLY


class CheckNotSaved(CannotSave):
    def __init__(self, cause: str, report: Report, details: StoreDetails) -> None:
        super().__init__(cause, "This check was not saved, so the console still goes by the one before.")
        self.report = report
        self.details = details
        """As the check would have left the store."""


def last_report(row: StoreRow) -> Report | None:
    return Report.model_validate(row.report) if row.report else None


def keep_report(row: StoreRow, report: Report, *, routine: bool = False) -> None:
    """What the check could not learn stays as it was. A routine check bars no store over what may be an outage."""
    row.report, row.checked_at = report.model_dump(mode="json"), report.checked_at
    if report.profile:
        row.profile = report.profile.model_dump(mode="json")
    if report.can_write is not None:
        row.can_write = report.can_write
    if report.problem is None:
        row.problem = None
    elif not (routine and report.problem.may_pass):
        row.problem = str(report.problem)


def keep_setup(db: Database, slug: str, setup: Setup) -> None:
    with db.if_possible(), db.write() as session:
        row = find_row(session, slug, lock=True)
        if row.profile and not row.profile.get("setup"):
            row.profile = row.profile | {"setup": setup.model_dump(mode="json")}


def access_summary(row: StoreRow) -> str:
    """For the audit log."""
    if row.problem:
        return f"not usable: {row.problem}"
    return "read and write" if row.can_write else "read only"


def is_same_connection(row: StoreRow, checked: StoreRow) -> bool:
    """A check takes seconds, in which another admin may have edited or removed the store."""
    return (row.url, row.credentials) == (checked.url, checked.credentials)
