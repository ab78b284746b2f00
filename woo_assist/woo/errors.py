"""How a request to a store can fail. Messages are for staff, and hold no credentials and no HTML.

StoreError
├── StoreUnreachable      no connection was made, so nothing was sent
│   ├── BadCertificate
│   └── NotSent           the console itself held the request back
├── StoreRedirected       not followed, since a write would become a read
├── StoreRefused          WordPress answered with an error of its own
├── StoreBlocked          something other than the API answered: a firewall, a maintenance page
│   └── StoreBusy         429 or 503: the host asks for the request to be made later
└── StoreSilent           the request left, and no usable answer came back
    └── StoreMisshapen    JSON came back, but not WooCommerce's
"""

# Maintenance and security plugins answer 401 and 403 too, with codes of their own, whatever the credentials.
ABOUT_CREDENTIALS = ("woocommerce_", "invalid_username", "invalid_email", "incorrect_password", "application_password")


class StoreError(Exception):
    @property
    def may_be_outage(self) -> bool:
        """Whether the fault may be the whole store's, and not this request's or its credentials'."""
        return not isinstance(self, NotSent)

    @property
    def may_have_written(self) -> bool:
        """Whether a write that failed this way may still have been carried out."""
        return False


class StoreUnreachable(StoreError):
    pass


class BadCertificate(StoreUnreachable):
    pass


class NotSent(StoreUnreachable):
    pass


class StoreRedirected(StoreError):
    def __init__(self, message: str, location: str, address: str | None = None) -> None:
        """`address` is where the store now is, if the redirect shows that."""
        super().__init__(message)
        self.location = location
        self.address = address


class StoreRefused(StoreError):
    def __init__(self, message: str, status: int, code: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code

    @property
    def may_be_outage(self) -> bool:
        if self.status in (401, 403):
            return not self.code.startswith(ABOUT_CREDENTIALS)
        return self.status >= 500 or self.code == "rest_no_route"

    @property
    def may_have_written(self) -> bool:
        return self.status >= 500


class StoreBlocked(StoreError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status

    @property
    def may_have_written(self) -> bool:
        return not 400 <= self.status < 500


class StoreBusy(StoreBlocked):
    pass


class StoreSilent(StoreError):
    @property
    def may_have_written(self) -> bool:
        return True


class StoreMisshapen(StoreSilent):
    pass
