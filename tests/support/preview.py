"""A client of previews that does what a browser would, and an application to look at."""

import contextlib
import http.client
import json
import socket
import ssl
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from support import SOURCE
from support.api import Api, Reply

APP = (SOURCE / "tests/fixtures/preview/app.py").read_text()


def start_app(api: Api, thread: Any, port: int = 3000, address: str = "127.0.0.1") -> Any:
    """Returns its preview."""
    path = f"/threads/{thread['id']}"
    command = api.post(f"{path}/exec", command=["python3", "-", address, str(port)], input=APP)
    assert api.outcome(thread, command)["exit_code"] == 0
    return api.post(f"{path}/previews", port=port)


class Visitor:
    """Sends each request to the server on `port`, whatever its origin."""

    def __init__(self, port: int, origin: str, tls: ssl.SSLContext | None = None) -> None:
        self.port = port
        self.origin = origin.rstrip("/")
        self.tls = tls
        self.fields: dict[str, str] = {}

    def connect(self) -> socket.socket:
        plain = socket.create_connection(("127.0.0.1", self.port), 60)
        return self.tls.wrap_socket(plain, server_hostname="localhost") if self.tls else plain

    @contextlib.contextmanager
    def open(
        self, target: str, method: str = "GET", body: Any = None, **more: str
    ) -> Iterator[Any]:
        fields = self.fields | {name.replace("_", "-"): value for name, value in more.items()}
        fields = {name: value for name, value in fields.items() if value}
        with contextlib.closing(http.client.HTTPConnection("")) as link:
            link.sock = self.connect()
            link.request(method, target, body, {"Host": urlsplit(self.origin).netloc} | fields)
            with link.getresponse() as response:
                yield response

    def send(self, target: str, method: str = "GET", body: Any = None, **more: str) -> Reply:
        with self.open(target, method, body, **more) as response:
            return Reply(response.status, response.read(), response.headers)

    def json(
        self, target: str = "/echo", method: str = "GET", body: Any = None, **more: str
    ) -> Any:
        reply = self.send(target, method, body, **more)
        assert reply.status < 300, (reply.status, reply.body)
        return json.loads(reply.body)

    def keep_cookie(self, reply: Reply) -> None:
        self.fields["Cookie"] = reply.headers["set-cookie"].partition(";")[0]

    def sign_in(self, token: str) -> "Visitor":
        """For the dashboard's origin."""
        self.fields["Origin"] = self.origin
        self.keep_cookie(self.send("/api/v1/session", "POST", Authorization=f"Bearer {token}"))
        return self

    def ticket(self, preview: Any, path: str = "/") -> str:
        asked = f"/api/v1/previews/{preview['id']}/credential"
        url = self.json(asked, "POST", json.dumps({"path": path}))["url"]
        return "/" + str(url).removeprefix(preview["url"])

    def enter(self, preview: Any) -> "Visitor":
        """A visitor of that preview, with its cookie."""
        visitor = Visitor(self.port, preview["url"], self.tls)
        visitor.keep_cookie(visitor.send(self.ticket(preview)))
        return visitor


def dashboard(api: Api) -> Visitor:
    return Visitor(api.port, f"http://127.0.0.1:{api.port}").sign_in(api.token)
