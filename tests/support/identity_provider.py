"""An OpenID Connect provider on loopback, which vouches for whatever is in `claims` and `userinfo`."""

import base64
import json
import secrets
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

from tests.support.serving import serving

CLIENT_ID, CLIENT_SECRET = "console", "the-client-secret"


class IdentityProvider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.published_key = self.signing_key = new_key()
        self.claims = {}
        self.userinfo = {}
        self.refusal = None
        self.nonces = {}
        self.down = False


def new_key():
    return RSAKey.generate_key(2048, {"kid": "1"})


def identity_provider():
    return serving(IdentityProvider())


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, address = self.server, urlsplit(self.path)
        if provider.down:
            self._send(503, {})
        elif address.path == "/.well-known/openid-configuration":
            routes = {"authorization_endpoint": "/authorize", "token_endpoint": "/token", "jwks_uri": "/keys"}
            routes["userinfo_endpoint"] = "/userinfo"
            self._send(200, {"issuer": provider.url} | {name: provider.url + path for name, path in routes.items()})
        elif address.path == "/keys":
            self._send(200, {"keys": [provider.published_key.as_dict(private=False)]})
        elif address.path == "/userinfo":
            self._send(200, {"sub": "1"} | provider.userinfo)
        else:
            asked, code = dict(parse_qsl(address.query)), secrets.token_hex(8)
            provider.nonces[code] = asked["nonce"]
            refusal = "unsupported prompt" if "prompt" in asked else provider.refusal
            answer = {"error": "invalid_request", "error_description": refusal} if refusal else {"code": code}
            self._send(302, {}, Location=f"{asked['redirect_uri']}?{urlencode(answer | {'state': asked['state']})}")

    def do_POST(self):
        provider, now = self.server, int(time.time())
        code = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))["code"]
        client = base64.b64decode(self.headers["Authorization"].removeprefix("Basic ")).decode()
        if client != f"{CLIENT_ID}:{CLIENT_SECRET}" or code not in provider.nonces:
            self._send(400, {"error": "invalid_grant"})
            return
        claims = {"iss": provider.url, "aud": CLIENT_ID, "sub": "1", "iat": now, "exp": now + 300}
        claims |= {"nonce": provider.nonces.pop(code)} | provider.claims
        identity = jwt.encode({"alg": "RS256", "kid": "1"}, claims, provider.signing_key)
        self._send(200, {"access_token": "access", "token_type": "Bearer", "id_token": identity})

    def log_message(self, *_):
        pass

    def _send(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())
