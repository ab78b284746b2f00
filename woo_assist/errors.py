"""What the console raises when it will not do something. Every message is written for staff to read.

WooAssistError
├── InvalidInput   what was given cannot be used
├── NotFound       there is no such thing, or the user may not know of it
├── NotAllowed     the user's role, grants or the team's policy forbid it
└── Conflict       the present state forbids it, such as a proposal that is already decided
"""


class WooAssistError(Exception):
    pass


class InvalidInput(WooAssistError):
    pass


class NotFound(WooAssistError):
    pass


class NotAllowed(WooAssistError):
    pass


class Conflict(WooAssistError):
    pass
