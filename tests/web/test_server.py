"""The gate, the sign-in form and single sign-on, over HTTP on the real server."""

import socket
from types import SimpleNamespace

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.browser import free_port
from tests.support.identity_provider import CLIENT_ID, CLIENT_SECRET, identity_provider, new_key
from tests.support.pages import PASSWORD, serve_console
from tests.support.team import make_environment
from woo_assist.console import Console
from woo_assist.web.sign_in_page import COOKIE, own_page

PUBLIC = "console.example"
VERIFIED = {"email": "ann@example.com", "email_verified": True}
ANN = {"name": "ann", "password": PASSWORD}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A server with single sign-on, and the admin ann."""
    environment, port = make_environment(tmp_path_factory.mktemp("site") / "home"), free_port()
    with Console(environment=environment) as console, identity_provider() as provider:
        console.as_user().admin.add_user("ann", "admin", PASSWORD, email="ann@example.com")
        oidc = {"oidc_issuer": provider.url, "oidc_client_id": CLIENT_ID, "oidc_client_secret": CLIENT_SECRET}
        with serve_console(environment, port=port, public_url=f"http://127.0.0.1:{port}", **oidc) as url:
            yield SimpleNamespace(url=url, console=console, provider=provider)


@pytest.fixture
def client(site):
    with visitor(site.url) as client:
        yield client


def visitor(url):
    return httpx.Client(base_url=url, trust_env=False, timeout=60)


def opens_socket(url, *, host=None, origin=None, token=""):
    address = httpx.URL(url)
    with socket.create_connection((address.host, address.port)) as connection:
        target = f"ws://{host or address.netloc.decode()}/_stcore/stream"
        try:
            with connect(target, sock=connection, origin=origin, additional_headers={"Cookie": f"{COOKIE}={token}"}):
                return True
        except InvalidStatus:
            return False


def test_someone_signed_out_gets_nothing_but_the_sign_in_page(site, client):
    for path in "/", "/approvals", "/settings", "/audit", "/chat", "/approvals/":
        answer = client.get(path, follow_redirects=True)
        assert (answer.url.path, "Sign in to Woo Assist" in answer.text) == ("/sign-in", True), path
    for path in "/media/0a1b.csv", "/_stcore/metrics", "/_stcore/agent/openapi.json", "/static/%2e%2e/media/0a1b.csv":
        assert client.get(path).status_code == 401, path
    assert client.put("/_stcore/upload_file/a/b").status_code == 401
    assert not opens_socket(site.url, origin=site.url)
    assert not opens_socket(site.url, origin=site.url, token="made-up")


def test_a_deep_link_comes_back_after_signing_in(site, client):
    page = client.get("/approvals?proposal=ab12&store=shop", follow_redirects=True)
    assert 'value="/approvals?proposal=ab12&amp;store=shop"' in page.text
    answer = client.post("/sign-in", data=ANN | {"next": page.url.params["next"]}, headers={"Origin": site.url})
    assert answer.headers["location"] == "/approvals?proposal=ab12&store=shop"
    assert {"HttpOnly", "SameSite=lax"} <= set(answer.headers["set-cookie"].split("; "))
    page = client.get("/approvals")
    assert page.status_code == 200
    assert "img-src 'self' data: blob:;" in page.headers["content-security-policy"]
    assert page.headers["cache-control"] == "no-store"
    assert client.get("/chat?c=1").headers["location"] == "/?c=1"
    assert opens_socket(site.url, origin=site.url, token=client.cookies[COOKIE])


@pytest.mark.parametrize(
    "wanted",
    ["//elsewhere.example", "https://elsewhere.example", "/\\elsewhere", "/\t/elsewhere", "/sign-out", "/a\r\nb"],
)
def test_signing_in_never_leads_elsewhere(wanted):
    assert own_page(wanted) == "/"


def test_other_origins_and_hosts_are_refused_even_with_the_cookie(site, client):
    client.post("/sign-in", data=ANN)
    token = client.cookies[COOKIE]
    for origin in "http://127.0.0.1:1", "http://elsewhere.example", "null", "http://[":
        assert client.post("/sign-in", data=ANN, headers={"Origin": origin}).status_code == 403
        assert not opens_socket(site.url, origin=origin, token=token)
    assert client.get("/", headers={"Host": "elsewhere.example"}).status_code == 400
    assert not opens_socket(site.url, host="elsewhere.example", origin="http://elsewhere.example", token=token)


def test_the_form_answers_bad_input_in_words(client):
    wrong = {"name": '"><b>eve', "password": "wrong"}
    answers = [client.post("/sign-in", data=wrong) for _ in range(6)]
    assert [answer.status_code for answer in answers] == [403] * 5 + [429]
    assert "<b>" not in answers[0].text
    assert "Too many wrong passwords" in answers[-1].text
    assert client.post("/sign-in", data={"name": "x" * 20_000}).status_code == 413
    assert client.post("/sign-in", content=b"\xff\x00=%ff&name=%00").status_code == 403
    assert COOKIE not in client.cookies


def test_probes_need_no_sign_in_and_no_known_host(client):
    for path in "/healthz", "/readyz":
        assert client.get(path, headers={"Host": "replica-1"}).status_code == 200


def single_sign_on(site, client, userinfo=None, **claims):
    site.console.as_user("ann").admin.unlink("ann")
    site.provider.userinfo = userinfo or {}
    site.provider.claims = {"email": "Ann@example.com", "email_verified": True} | claims
    return client.get("/sign-in/provider", params={"next": "/approvals?proposal=ab12"}, follow_redirects=True)


def test_single_sign_on_ends_in_a_sign_in_that_can_be_ended(site, client):
    assert "Use single sign-on" in client.get("/sign-in").text
    answer = single_sign_on(site, client, groups=[f"group-{n}" for n in range(600)])
    assert (answer.status_code, answer.url) == (200, f"{site.url}/approvals?proposal=ab12")
    assert [name for name in client.cookies if not name.endswith("_xsrf")] == [COOKIE]
    token = client.cookies[COOKIE]
    site.console.staff(site.console.sign_ins.who(token)).account.sign_out(token)
    assert client.get(answer.history[-1].url).status_code == 403
    assert client.get("/approvals").status_code == 303


@pytest.mark.parametrize(
    ("claims", "reason"),
    [
        ({"email_verified": False, "xms_edov": True}, "is not verified"),
        ({"email_verified": "false", "userinfo": VERIFIED}, "is not verified"),
        ({"email_verified": None}, "did not say whether ann@example.com is verified"),
        ({"email_verified": None, "xms_edov": False}, "is not verified"),
        ({"email_verified": None, "userinfo": {"email_verified": True}}, "did not say whether"),
        ({"email_verified": None, "userinfo": VERIFIED | {"email": "eve@example.com"}}, "No account here"),
        ({"email_verified": None, "userinfo": VERIFIED | {"sub": "2"}}, "did not finish"),
        ({"email": None}, "gave no email address"),
        ({"email": "eve@example.com"}, "No account here has the address eve@example.com"),
        ({"aud": "another-client"}, "did not finish"),
        ({"nonce": "another"}, "did not finish"),
        ({"exp": 1}, "did not finish"),
    ],
)
def test_single_sign_on_refuses(site, client, claims, reason):
    assert reason in single_sign_on(site, client, **claims).text
    assert COOKIE not in client.cookies


def test_single_sign_on_refuses_a_token_that_the_provider_did_not_sign(site, client, monkeypatch):
    monkeypatch.setattr(site.provider, "signing_key", new_key())
    assert "did not finish" in single_sign_on(site, client).text


def test_only_the_browser_that_began_single_sign_on_can_finish_it_in_any_of_its_tabs(site, client):
    site.provider.claims = {"email": "ann@example.com", "email_verified": True}
    at_provider = [client.get(path).headers["location"] for path in ("/auth/login?next=/search", "/sign-in/provider")]
    first, second = (client.get(address).headers["location"] for address in at_provider)
    with visitor(site.url) as other:
        assert "did not finish" in other.get(first).text
    assert [client.get(back).headers["location"] for back in (first, second)] == ["/search", "/"]


@pytest.mark.parametrize("proof", [{"userinfo": VERIFIED}, {"xms_edov": True}], ids=["Okta", "Entra ID"])
def test_an_address_is_proved_as_other_providers_do_it(site, client, proof):
    assert single_sign_on(site, client, email_verified=None, **proof).url.path == "/approvals"


def test_the_providers_own_refusal_is_passed_on(site, client, monkeypatch):
    monkeypatch.setattr(site.provider, "refusal", "User is not <b>assigned")
    assert "refused: User is not &lt;b&gt;assigned" in single_sign_on(site, client).text


def test_a_provider_that_is_down_is_named(site, client, monkeypatch):
    monkeypatch.setattr(site.provider, "down", True)
    assert "identity provider could not be reached" in single_sign_on(site, client).text


def test_behind_a_proxy_nothing_is_served_until_an_account_exists(environment, console):
    proxied = {"Host": PUBLIC, "X-Forwarded-For": "192.0.2.1", "X-Forwarded-Proto": "https"}
    origin = f"https://{PUBLIC}"
    with serve_console(environment, public_url=origin) as url, visitor(url) as client:
        assert client.get("/").status_code == 200
        assert opens_socket(url, origin=url)
        for headers in proxied, {"Host": PUBLIC}, {"X-Forwarded-For": "127.0.0.1"}, {"Host": "192.0.2.7"}:
            answer = client.get("/", headers=headers)
            assert (answer.status_code, "first account" in answer.text) == (403, True), headers
        assert not opens_socket(url, origin=origin)

        console.as_user().admin.add_user("ann", "admin", PASSWORD)
        assert client.get("/").status_code == 303
        assert client.get("/sign-in/provider").headers["location"] == "/sign-in"
        answer = client.post("/sign-in", data=ANN, headers=proxied | {"Origin": origin})
        assert "Secure" in answer.headers["set-cookie"].split("; ")
        token = answer.headers["set-cookie"].split(";")[0].partition("=")[2]
        assert opens_socket(url, host=PUBLIC, origin=origin, token=token)
        assert opens_socket(url, origin=origin, token=token)
