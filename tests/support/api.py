"""A client of Postern's API. A reply that does not fit the OpenAPI document fails the test."""

import contextlib
import http.client
import json
import re
import ssl
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from typing import Any

import jsonschema  # type: ignore[import]

from support.waiting import until

ALL = {"actions": ["all"], "repos": ["all"], "channels": ["all"]}


def _closed(schema: Any) -> Any:
    """Later releases may add members, but this one's document names them all."""
    return {"additionalProperties": False} | schema if "properties" in schema else schema


@dataclass
class Reply:
    status: int
    body: Any
    headers: Any


class Api:
    def __init__(
        self, port: int, token: str, document: Any = None, tls: ssl.SSLContext | None = None
    ) -> None:
        self.port = port
        self.token = token
        self.tls = tls
        with contextlib.closing(self._connect()) as connection:
            if not document:
                connection.request("GET", "/api/v1/openapi.json")
                document = json.load(connection.getresponse())
                schemas = document["components"]["schemas"]
                schemas |= {name: _closed(schema) for name, schema in schemas.items()}
        self.document = document

    def using(self, token: str) -> "Api":
        return Api(self.port, token, self.document, self.tls)

    def _connect(self) -> http.client.HTTPConnection:
        if self.tls:
            return http.client.HTTPSConnection("127.0.0.1", self.port, timeout=60, context=self.tls)
        return http.client.HTTPConnection("127.0.0.1", self.port, 60)

    @contextlib.contextmanager
    def _open(self, method: str, path: str, body: Any, headers: dict[str, str]) -> Iterator[Any]:
        with contextlib.closing(self._connect()) as link:
            data = body if body is None or isinstance(body, bytes) else json.dumps(body)
            link.request(method, path, data, {"Authorization": f"Bearer {self.token}"} | headers)
            with link.getresponse() as response:
                yield response

    def _check(self, method: str, path: str, reply: Reply) -> None:
        found = [
            item[method.lower()]["responses"]
            for template, item in self.document["paths"].items()
            if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), path) and method.lower() in item
        ]
        described = self.document["components"]["responses"]["Problem"]
        if reply.status < 400:
            described = found[0][str(reply.status)]
        kind = reply.headers["content-type"].partition(";")[0]
        [content] = [x for pattern, x in described["content"].items() if fnmatch(kind, pattern)]
        if "schema" in content:
            resolver = jsonschema.RefResolver("", self.document)
            jsonschema.Draft7Validator(content["schema"], resolver=resolver).validate(reply.body)

    def send(self, method: str, path: str, body: Any = None, **headers: str) -> Reply:
        if not re.match("/($|(healthz|metrics|webhooks|history|api|assets|auth|shared)\\b)", path):
            path = "/api/v1" + path
        fields = {name.replace("_", "-"): value for name, value in headers.items()}
        with self._open(method, path, body, fields) as response:
            is_json = response.headers["content-type"] == "application/json"
            is_endless = response.headers["content-type"] == "text/event-stream"
            data = b"" if is_endless else response.read()
            reply = Reply(response.status, json.loads(data) if is_json else data, response.headers)
        self._check(method, path.partition("?")[0], reply)
        return reply

    def call(self, method: str, path: str, body: Any = None) -> Any:
        reply = self.send(method, path, body)
        assert reply.status < 300, f"{method} {path}: {reply.status} {reply.body}"
        return reply.body

    def get(self, path: str) -> Any:
        return self.call("GET", path)

    def post(self, path: str, /, **body: Any) -> Any:
        return self.call("POST", path, body)

    def refusal(self, method: str, path: str, /, **body: Any) -> str:
        """Its status and message."""
        reply = self.send(method, path, body or None)
        assert reply.status >= 400, reply.body
        return f"{reply.status} {reply.body['error']['message']}"

    def every(self, path: str) -> list[Any]:
        items, after = [], "~"
        while after:
            page = self.get(f"{path}{'&' if '?' in path else '?'}limit=200&after={after}")
            items += page["items"]
            after = page.get("next")
        return items

    def member(self, name: str, role: str = "member", **fields: Any) -> "Api":
        """A new member's client."""
        self.post("/members", name=name, role=role, **fields)
        return self.using(self.post("/tokens", name="own", member=name, grants=ALL)["token"])

    def worker_token(self) -> str:
        return str(self.post("/tokens", name="worker", grants={"actions": ["worker:run"]})["token"])

    def events(self, run: Any, **headers: str) -> Iterator[tuple[str, Any]]:
        with self._open("GET", f"/api/v1/runs/{run['id']}/events", None, headers) as response:
            assert response.status == 200
            fields = {}
            for line in response:
                name, _, value = line.decode().rstrip("\n").partition(": ")
                fields[name] = value
                if name == "data":
                    yield fields["event"], json.loads(value) | {"seq": int(fields["id"])}

    def start(self, script: str, **request: Any) -> Any:
        return self.post("/runs", command=["sh", "-ec", script], **request)

    def state(self, run: Any) -> Any:
        return self.get(f"/runs/{run.get('id') or run['run']}")

    def reaches(self, run: Any, *statuses: str) -> Any:
        def look() -> Any:
            now = self.state(run)
            assert now["status"] in statuses or "ended" not in now, now
            return now["status"] in statuses and now

        return until(look)

    def ended(self, run: Any) -> Any:
        return until(lambda: "ended" in (now := self.state(run)) and now)

    def log(self, run: Any) -> str:
        return str(self.get(f"/runs/{run.get('id') or run['run']}/log").decode())

    def printed(self, run: Any, text: str) -> None:
        until(lambda: text in self.log(run))

    def sh(self, script: str, **request: Any) -> Any:
        """Runs a script that is to succeed. The result has its "output"."""
        run = self.ended(self.start(script, **request))
        assert (run["status"], run.get("exit_code")) == ("finished", 0), (run, self.log(run))
        return run | {"output": self.log(run)}

    def outcome(self, thread: Any, command: Any) -> Any:
        path = f"/threads/{thread['id']}/exec/{command['number']}"
        going = ("queued", "running", "cancelling")
        return until(lambda: (now := self.get(path))["status"] not in going and now)

    def execute(self, thread: Any, script: str) -> Any:
        command = self.post(f"/threads/{thread['id']}/exec", command=["sh", "-ec", script])
        return self.outcome(thread, command)

    def say(self, thread: Any, text: str) -> Any:
        return self.outcome(thread, self.post(f"/threads/{thread['id']}/messages", text=text))
