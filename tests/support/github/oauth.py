"""The mock GitHub's web application flow, after its page "Authorizing OAuth apps"."""

import base64
import hashlib
import html
import re
import secrets
from urllib.parse import parse_qsl, urlencode

from support.github.tokens import Token
from support.upstream import Request, Response

_AUTHORIZE = {"client_id", "redirect_uri", "login", "scope", "state", "allow_signup", "prompt"}
_PKCE = {"code_challenge", "code_challenge_method"}
_EXCHANGE = {"client_id", "client_secret", "code", "redirect_uri", "code_verifier"}


def _challenge(verifier: str) -> str:
    assert re.fullmatch(r"[\w.~-]{43,128}", verifier), "see RFC 7636 section 4.1"
    digest = hashlib.sha256(verifier.encode()).digest()
    return base64.urlsafe_b64encode(digest).decode().rstrip("=")


class OAuth:
    def __init__(self, minted: list[Token]) -> None:
        self.client_id = "Iv23" + secrets.token_hex(8)
        self.client_secret = secrets.token_hex(20)
        self.callback = ""  # as the app's settings have it
        self.visitor = "mate"  # who is signed in to GitHub in the browser
        self._minted = minted
        self._codes: dict[str, tuple[str, str | None]] = {}

    def register(self, origin: str) -> dict[str, str]:
        """Returns the variables for a server at that origin."""
        self.callback = f"{origin}/auth/github/callback"
        return {
            "POSTERN_GITHUB_CLIENT_ID": self.client_id,
            "POSTERN_GITHUB_CLIENT_SECRET": self.client_secret,
        }

    def answer(self, url: str, agrees: bool = True) -> str:
        """Where the visitor is sent back to from the page at `url`."""
        asked = dict(parse_qsl(url.partition("?")[2]))
        assert asked["client_id"] == self.client_id and asked.keys() <= _AUTHORIZE | _PKCE, asked
        if asked.keys() & _PKCE:
            assert (asked["code_challenge_method"], len(asked["code_challenge"])) == ("S256", 43)
        if asked.get("redirect_uri", self.callback) != self.callback:
            said = {"error": "redirect_uri_mismatch"}
        elif not agrees:
            said = {"error": "access_denied"}
        else:
            said = {"code": secrets.token_hex(10)}
            self._codes[said["code"]] = (self.visitor, asked.get("code_challenge"))
        state = {"state": asked["state"]} if "state" in asked else {}
        return f"{self.callback}?{urlencode(said | state)}"

    def serve(self, request: Request) -> Response:
        if (request.method, request.path) == ("GET", "/login/oauth/authorize"):
            yes, no = (html.escape(self.answer(request.target, x)) for x in [True, False])
            page = f'<link rel="icon" href="data:,"><a href="{yes}">Authorize</a>'
            page += f' <a href="{no}">Cancel</a>'
            return Response(200, {"Content-Type": "text/html"}, page)
        assert (request.method, request.path) == ("POST", "/login/oauth/access_token")
        assert request.headers["content-type"] == "application/x-www-form-urlencoded"
        # A refusal has the status 200 too.
        said = self._exchange(dict(parse_qsl(request.body.decode())))
        if request.headers["accept"] == "application/json":
            return Response.json(said)
        return Response(body=urlencode(said))

    def _exchange(self, form: dict[str, str]) -> dict[str, str]:
        assert form.keys() <= _EXCHANGE, form.keys()
        if (form["client_id"], form["client_secret"]) != (self.client_id, self.client_secret):
            return {"error": "incorrect_client_credentials"}
        if form.get("redirect_uri", self.callback) != self.callback:
            return {"error": "redirect_uri_mismatch"}
        login, challenge = self._codes.pop(form.get("code", ""), ("", None))
        if not login or (challenge and challenge != _challenge(form["code_verifier"])):
            return {"error": "bad_verification_code"}
        self._minted.append(Token("ghu_" + secrets.token_hex(18), login, [], {}))
        return {"access_token": self._minted[-1].value, "scope": "", "token_type": "bearer"}
