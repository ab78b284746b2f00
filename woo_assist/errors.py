"""What the console raises when it will not do something. Every message is written for staff to read.

WooAssistError
├── InvalidInput   what was given cannot be used
├── NotFound       there is no such thing, or the user may not know of it
├── NotAllowed     the user's role, grants or the team's policy forbid it
│   └── SignedOut  there is no such user now, or their sign-in has ended
├── Conflict       the present state forbids it, such as a proposal that is already decided
├── Unavailable    a store or a model did not give a usable answer
│   └── DatabaseDown  nor did the console's own database
│       ├── CannotSave     it takes no writes: `DatabaseLocked`, `DiskFull`, or it is read-only
│       └── DatabaseFault  it failed in any other way
└── CannotStart    the installation itself is wrong: its environment, its key or its database
    └── KeyChanged  the key was rotated after this process started
"""


class WooAssistError(Exception):
    pass


class InvalidInput(WooAssistError):
    pass


class NotFound(WooAssistError):
    pass


class NotAllowed(WooAssistError):
    pass


class SignedOut(NotAllowed):
    pass


class Conflict(WooAssistError):
    pass


class Unavailable(WooAssistError):
    pass


class DatabaseDown(Unavailable):
    def __init__(
        self,
        cause: str = "The console's database does not answer.",
        advice: str = "When it is back, check whether your last action went through: "
        "a change that you confirmed may have been sent to its store.",
    ) -> None:
        super().__init__(f"{cause} {advice}")
        self.cause = cause


class CannotSave(DatabaseDown):
    pass


class DatabaseLocked(CannotSave):
    def __init__(self, by: str = "another process") -> None:
        super().__init__(f"The console's database is locked by {by}.", "This could not be saved. Try again shortly.")


class DiskFull(CannotSave):
    def __init__(self) -> None:
        super().__init__("The disk of the console's database is full.", "Nothing can be saved until space is freed.")


class DatabaseFault(DatabaseDown):
    pass


class CannotStart(WooAssistError):
    pass


class KeyChanged(CannotStart):
    def __init__(self) -> None:
        super().__init__("The console's key has been changed since this process started. Restart it with the new key.")
