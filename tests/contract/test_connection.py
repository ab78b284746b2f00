"""The connection check, on the answers that the store under test really gives."""

import ssl
from dataclasses import replace

import pytest

from tests.support.toolbox import TLS
from woo_assist.clock import utc_now
from woo_assist.stores.check import check_unsaved
from woo_assist.stores.report import Fault


@pytest.fixture
def check(toolbox):
    def run(credentials, folder="", tls=TLS):
        return toolbox.wait(check_unsaved(toolbox.reader.url + folder, credentials, tls, utc_now))

    return run


@pytest.mark.parametrize(("kind", "in_query"), [("key", False), ("key", True), ("user", False)])
def test_good_credentials_can_write(check, credentials, toolbox, kind, in_query):
    toolbox.refresh_profile()  # It lists the downloads, which earlier tests have added to.
    report = check(replace(credentials(kind), in_query=in_query))
    assert (report.problem, report.warnings, report.can_write) == (None, (), True)
    assert report.profile == toolbox.store
    assert report.analytics


def test_a_read_only_key(check, credentials):
    report = check(credentials("read_key"))
    assert (report.usable, report.can_write) == (True, False)


def test_a_user_without_the_role(check, credentials):
    assert check(credentials("no_role_key")).problem.fault is Fault.NO_ROLE


@pytest.mark.parametrize(
    ("kind", "wrong", "words"),
    [
        ("key", {"key": "ck_" + "0" * 40}, "does not know this key"),
        ("key", {"secret": "cs_" + "0" * 40}, "secret is wrong"),
        ("user", {"secret": "x" * 24}, "application password is wrong"),
        ("user", {"key": "nobody"}, "user name or"),
    ],
)
def test_wrong_credentials_are_not_taken_for_a_stripped_header(check, credentials, kind, wrong, words):
    assert words in check(replace(credentials(kind), **wrong)).problem.text


def test_a_page_of_the_store_is_answered_with_its_home(check, credentials, toolbox):
    assert f"own address is {toolbox.reader.url}." in check(credentials("key"), "/shop").problem.text


def test_an_untrusted_certificate(check, credentials, toolbox):
    if not toolbox.reader.url.startswith("https"):
        pytest.skip("the store is not served over HTTPS")
    trusting_nobody = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    assert check(credentials("key"), tls=trusting_nobody).problem.fault is Fault.BAD_CERTIFICATE
