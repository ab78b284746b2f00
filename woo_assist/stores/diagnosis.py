"""Works out why a store did not answer as it should. Several faults first show as the same 401 or web page."""

from woo_assist.errors import InvalidInput
from woo_assist.stores.report import Fault, Finding
from woo_assist.stores.store import MINIMUM_VERSION_TEXT
from woo_assist.stores.typed import store_address
from woo_assist.woo.connection import StoreConnection
from woo_assist.woo.errors import (
    ABOUT_CREDENTIALS,
    BadCertificate,
    StoreBlocked,
    StoreError,
    StoreMisshapen,
    StoreRedirected,
    StoreRefused,
)
from woo_assist.woo.profile import SiteIndex
from woo_assist.woo.reader import fields_of, parse, uncached

_KEY_REFUSED = "woocommerce_rest_authentication_error"


async def why_no_index(connection: StoreConnection, error: StoreError) -> Finding:
    """For a failure to read the site's index, which takes no credentials."""
    match error:
        case StoreRefused(status=401 | 403):
            text = "The site hides its REST index, which is where the console reads the store's time zone."
            return Finding(fault=Fault.CLOSED_INDEX, text=text)
        case StoreRedirected(address=None):
            return await _why_pages_answer(connection) or plain_finding(error)
        case StoreBlocked(status=200):
            text = (
                "Blocked by the host, or not a WordPress site: a web page, such as a firewall or maintenance page, "
                "came in place of the store's API."
            )
            return await _why_pages_answer(connection) or Finding(fault=Fault.BLOCKED, text=text)
        case StoreBlocked(status=404) | StoreRefused(status=404) | StoreMisshapen():
            text = f"There is no WordPress site at {connection.url}, and so no WooCommerce."
            return await _why_pages_answer(connection) or Finding(fault=Fault.NOT_WOOCOMMERCE, text=text)
    return plain_finding(error)


def why_no_woocommerce(index: SiteIndex) -> Finding | None:
    if "wc/v3" in index.namespaces:
        return None
    if "wc/v1" in index.namespaces:
        return too_old("a version from before 3.5")
    return Finding(fault=Fault.NOT_WOOCOMMERCE, text="This is a WordPress site, but WooCommerce is not active on it.")


def too_old(version: str) -> Finding:
    text = f"WooCommerce is too old: the store runs {version}, and the console needs {MINIMUM_VERSION_TEXT} or later."
    return Finding(fault=Fault.TOO_OLD, text=text)


async def why_no_access(connection: StoreConnection, error: StoreError) -> Finding:
    """For a failure to read with the credentials, on a site known to run WooCommerce."""
    if not isinstance(error, StoreRefused) or error.status not in (401, 403):
        return plain_finding(error)
    if not error.code.startswith(ABOUT_CREDENTIALS):
        return Finding(fault=Fault.BLOCKED, text=f"Blocked by a plugin on the store. {error}")
    if error.status == 401:
        try:
            return await _why_unknown(connection, error)
        except StoreError as second:
            return plain_finding(second)
    text = "The credentials are right, but their WordPress user lacks the role to see orders and settings."
    return Finding(fault=Fault.NO_ROLE, text=text)


def plain_finding(error: StoreError) -> Finding:
    """For a failure that means what it says."""
    match error:
        case BadCertificate():
            fault = Fault.BAD_CERTIFICATE
        case StoreRedirected(address=str()):
            fault = Fault.REDIRECT
        case StoreBlocked() | StoreRedirected():
            fault = Fault.BLOCKED
        case _:
            fault = Fault.UNREACHABLE
    return Finding(fault=fault, text=str(error))


async def _why_pages_answer(connection: StoreConnection) -> Finding | None:
    """WordPress answers `?rest_route=` on any of its pages, whatever its permalinks, and says where its home is."""
    try:
        reply = await connection.probe("/", uncached({"rest_route": "/", "_fields": fields_of(SiteIndex)}))
        home = store_address(parse(SiteIndex, reply.data).home)
    except (StoreError, InvalidInput):
        return None
    if connection.url.startswith(f"{home}/"):
        text = f"That is a page of the store, whose own address is {home}. Connect it with that address."
        return Finding(fault=Fault.NOT_WOOCOMMERCE, text=text)
    text = "The store uses plain permalinks, with which WooCommerce's API cannot be reached."
    return Finding(fault=Fault.PLAIN_PERMALINKS, text=text)


async def _why_unknown(connection: StoreConnection, error: StoreRefused) -> Finding:
    """The store took the caller for nobody. An unknown key and a stripped header get the very same answer."""
    credentials = connection.credentials
    if error.code == _KEY_REFUSED and credentials.is_rest_key:
        # A wrong secret and a key that may not read share this code, and its message is in the store's language.
        if await _refusal_of_a_write(connection) is None:
            return Finding(fault=Fault.WRITE_ONLY_KEY, text="The key may write but not read.")
        return Finding(fault=Fault.WRONG_KEY, text="The store knows this key, but the secret is wrong.")
    is_ambiguous = error.code == "woocommerce_rest_cannot_view" and not credentials.in_query
    if is_ambiguous and not await _authorization_arrives(connection):
        text = "The credentials do not reach WordPress. Most likely the host strips the Authorization header."
        return Finding(fault=Fault.STRIPPED_AUTHORIZATION, text=text)
    if credentials.is_rest_key:
        return Finding(fault=Fault.WRONG_KEY, text="The store does not know this key: it is wrong, or was revoked.")
    text = "The user name or the application password is wrong, or the password was revoked."
    return Finding(fault=Fault.WRONG_PASSWORD, text=text)


async def _refusal_of_a_write(connection: StoreConnection) -> StoreRefused | None:
    try:
        await connection.probe_write()
    except StoreRefused as error:
        return error
    return None


async def _authorization_arrives(connection: StoreConnection) -> bool:
    """WooCommerce complains of an incomplete OAuth header by name, so this needs no key in a URL to find out."""
    try:
        await connection.probe("/wp-json/wc/v3/orders", uncached({}), {"Authorization": 'OAuth oauth_nonce="check"'})
    except StoreRefused as error:
        return error.code == "woocommerce_rest_authentication_missing_parameter"
    return False
