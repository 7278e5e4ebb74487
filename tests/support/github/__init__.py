"""A mock of GitHub. Its git side is the real `git http-backend`. What passes its APIs is checked
against GitHub's published descriptions of them, and a mismatch fails the test."""

import base64
import json
import re
import secrets
import shutil
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode

from support.git_http import http_backend
from support.github import openapi, schema, tokens
from support.github.graph import Graph
from support.github.oauth import OAuth
from support.github.repository import GIT_ENV, Repository, account
from support.github.rest import Answer, Rest, failure
from support.github.tokens import Token
from support.upstream import Handler, Raw, Request, Response, Upstream
from support.user import User

Reply = Response | Raw
ANONYMOUS = Token("", "", [], {})


class GitHub:
    def __init__(self, host: str = "github.com") -> None:
        self.host = host
        self.is_server = host != "github.com"
        self.api = f"https://{host}/api/v3" if self.is_server else f"https://api.{host}"
        self.repositories: list[Repository] = []
        self.personal = Token("ghp_" + secrets.token_hex(18), "developer")
        self.minted: list[Token] = []
        self.oauth = OAuth(self.minted)
        self.granted = dict.fromkeys(["contents", "pull_requests", "issues", "workflows"], "write")
        self.granted |= dict.fromkeys(["metadata", "checks", "statuses", "actions"], "read")
        self.token_seconds = 3600
        self.page_size = 100
        # Gets each request, and the function that serves it: for faults.
        self.meddle: Callable[[Request, Callable[[], Reply]], Reply] = lambda _, serve: serve()
        # Further hosts that `configure` leads here, each with its handler.
        self.others: dict[str, Handler] = {}
        self._problems: list[str] = []
        self._root = Path(tempfile.mkdtemp(prefix="postern-github-"))
        self._lock = threading.RLock()
        self.upstream = Upstream(self._take)
        self.requests = self.upstream.requests

    def __enter__(self) -> "GitHub":
        self.upstream.__enter__()
        return self

    def __exit__(self, *_: Any) -> None:
        self.upstream.__exit__()
        with self._lock:
            shutil.rmtree(self._root, ignore_errors=True)
        assert not self._problems, "\n".join(self._problems)

    def add(
        self,
        name: str,
        files: dict[str, str | bytes | None] | None = None,
        private: bool = True,
        installation: int = 1,
    ) -> Repository:
        repository = Repository(self._root, self.host, name, private, installation)
        repository.commit("main", files or {"hello.txt": f"hello from {name}\n"})
        self.repositories.append(repository)
        return repository

    def configure(self, user: User, app: bool = True, github: str = "", more: str = "") -> None:
        """Writes the user's config, with the App, or else gives them the personal token."""
        assert self.upstream.authority
        hosts = [self.host, f"api.{self.host}", f"gist.{self.host}", *self.others]
        text = (
            f"connect_to: {json.dumps([f'{x}:443:127.0.0.1:{self.upstream.port}' for x in hosts])}"
        )
        text += f"\nupstream_cas: [{self.upstream.authority.path}]\n{more}\n"
        text += f"github:\n  host: {self.host}\n  {github}\n"
        if app:
            user.write(user.home / ".config/postern/app.pem", tokens.app_key(), 0o600)
            text += f"  app_id: {tokens.APP_ID}\n  key_file: app.pem\n"
        else:
            user.env["GH_ENTERPRISE_TOKEN" if self.is_server else "GH_TOKEN"] = self.personal.value
        user.write(user.home / ".config/postern/config.yaml", text)

    def clone(self, user: User, repository: Repository) -> Path:
        bundle = user.home / f"{repository.number}.bundle"
        repository.git("bundle", "create", "-q", str(bundle), "HEAD", "--branches")
        place = user.home / repository.name.split("/")[1]
        user.git(user.home, "clone", "-q", bundle, place)
        user.git(place, "remote", "set-url", "origin", f"{repository.url}.git")
        return place

    def secrets(self) -> list[str]:
        return [token.value for token in [self.personal, *self.minted]]

    def _take(self, request: Request) -> Any:
        if other := self.others.get(request.headers["host"]):
            return other(request)
        return self.meddle(request, lambda: self._guard(request))

    def _guard(self, request: Request) -> Reply:
        try:
            with self._lock:
                return self._serve(request)
        except Exception:
            self._problems.append(f"{request.method} {request.target}\n{traceback.format_exc(-2)}")
            return Response(500)

    def _serve(self, request: Request) -> Reply:
        scheme, _, shown = (request.headers["authorization"] or "").partition(" ")
        if scheme == "Basic":
            shown = base64.b64decode(shown).decode().removeprefix("x-access-token:")
        known = [x for x in [ANONYMOUS, self.personal, *self.minted] if x.value == shown]
        token = known[0] if known and known[0].is_live else None
        url = f"https://{request.headers['host']}{request.path}"
        if url == self.api.removesuffix("/v3") + "/graphql":
            return self._graphql(request, token)
        if url.startswith(self.api):
            return self._rest(request, url.removeprefix(self.api), token, tokens.is_app(shown))
        if url.startswith(f"https://{self.host}/login/oauth/"):
            return self.oauth.serve(request)
        return self._git(request, token)

    def _named(self, name: str) -> Repository | None:
        return next((x for x in self.repositories if x.name.lower() == name.lower()), None)

    def _git(self, request: Request, token: Token | None) -> Response:
        match = re.fullmatch(r"/([^/]+/[^/]+?)(?:\.git)?/(info/refs|git-\w+-pack)", request.path)
        repository = match and self._named(match[1])
        if not match or not repository or request.headers["host"] != self.host:
            return Response(404)
        level = "write" if "receive-pack" in request.target else "read"
        is_open = level == "read" and not repository.private
        if not token or (token is ANONYMOUS and not is_open):
            return Response(401, {"WWW-Authenticate": 'Basic realm="GitHub"'})
        if not is_open and not (token.reaches(repository.name) and token.may("contents", level)):
            return Response(403)
        return http_backend(request, self._root, f"/{repository.name}.git/{match[2]}", GIT_ENV)

    def _graphql(self, request: Request, token: Token | None) -> Response:
        if not token or token is ANONYMOUS:
            return Response.json({"message": "Bad credentials"}, 401)
        planned = schema.ask(request.json())
        assert "errors" not in planned, f"{planned} in {request.body!r}"
        try:
            root = Graph(self.repositories, token).root()
            return Response.json({"data": schema.execute(planned["plan"], root, "Query")})
        except schema.Declined as declined:
            key = planned["plan"][0]["key"]
            error = declined.error | {"path": [key]}
            return Response.json({"data": {key: None}, "errors": [error]})

    def _rest(self, request: Request, path: str, token: Token | None, is_app: bool) -> Response:
        for each in self.repositories:
            path = re.sub(f"^/repositories/{each.number}\\b", f"/repos/{each.name}", path)
        query = dict(parse_qsl(request.target.partition("?")[2]))
        body = request.json() if request.body else None
        assert request.headers["user-agent"]
        if self.is_server and path == "/meta":
            return Response.json({"installed_version": "3.19.0"})
        openapi.check_request(request.method, path, query, body)
        match = re.fullmatch(r"/repos/([^/]+/[^/]+)(.*)", path)
        repository = match and self._named(match[1])
        if is_app:
            status, value = self._for_app(path, repository or None, body)
        elif not token:
            status, value = failure(401, "Bad credentials")
        elif path == "/user" and token is not ANONYMOUS and not token.login.endswith("[bot]"):
            status, value = 200, account(token.login)
        elif path == "/installation/token":
            token.revoked = True
            return Response(204)
        elif path == "/installation/repositories":
            status, value = 200, {"repositories": self._listed(token)}
        elif match and repository and (token.reaches(repository.name) or not repository.private):
            if "diff" in request.headers["accept"]:
                pull = repository.find(int(path.split("/")[-1]), repository.pulls)
                return Response(200, {"Content-Type": "text/x-diff"}, repository.diff(pull))
            status, value = Rest(repository, token, query, body).answer(request.method, match[2])
        else:
            status, value = failure(404, "Not Found")
        link = None
        if isinstance(value, list) and match and repository:
            value, link = self._page(value, query, f"/repositories/{repository.number}{match[2]}")
        if status < 300:
            value = openapi.complete_response(request.method, path, status, value)
        response = Response.json(value, status)
        response.headers |= {"Link": link} if link else {}
        return response

    def _page(self, items: list[Any], query: dict[str, str], path: str) -> tuple[Any, str | None]:
        size = min(int(query.get("per_page", 30)), self.page_size)
        page = int(query.get("page", 1))
        link = f'<{self.api}{path}?{urlencode(query | {"page": str(page + 1)})}>; rel="next"'
        return items[(page - 1) * size : page * size], link if len(items) > page * size else None

    def _listed(self, token: Token) -> list[schema.Node]:
        return [{"full_name": x, "name": x.split("/")[1]} for x in token.repositories or []]

    def _for_app(self, path: str, repository: Repository | None, body: Any) -> Answer:
        if path == "/app":
            return 200, {"slug": tokens.APP_SLUG}
        if repository and repository.installation and path.endswith("/installation"):
            return 200, {"id": repository.installation, "permissions": self.granted}
        if not path.endswith("/access_tokens"):
            return failure(404, "Not Found")
        # To leave either out is to ask for everything.
        asked = body.get("permissions") or self.granted
        own = [x.name for x in self.repositories if x.installation == int(path.split("/")[3])]
        names = body.get("repositories") or [x.split("/")[1] for x in own]
        chosen = [x for x in own if x.split("/")[1].lower() in map(str.lower, names)]
        if any(self.granted.get(name) not in (level, "write") for name, level in asked.items()):
            return failure(422, "The permissions requested are not granted to this installation.")
        if len(chosen) != len(names):
            return failure(422, "There is at least one repository that does not exist.")
        expires = int(time.time()) + self.token_seconds
        token = Token(
            tokens.installation_value(), f"{tokens.APP_SLUG}[bot]", chosen, asked, expires
        )
        self.minted.append(token)
        return 201, {
            "token": token.value,
            "expires_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(expires)),
            "permissions": asked | {"metadata": "read"},
            "repository_selection": "selected",
            "repositories": self._listed(token),
        }
