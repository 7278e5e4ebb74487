"""A mock of Slack: the Web API methods that Postern calls, and what Slack sends to an app.

A call that Slack would refuse gets its `ok: false`, and is kept in `faults`. So is one that would
ping somebody, hide a link's target or unfurl it.
"""

import hashlib
import hmac
import html
import itertools
import json
import re
import secrets
import threading
import time
import urllib.parse
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from support.api import Api, Reply
from support.upstream import Request, Response
from support.waiting import until

HOST = "slack.com"
TEAM = "T0HOME"
BOT = "U0BOT"
PLACE = "C0OPS"

_COMMON = {"channel", "text", "blocks", "parse", "link_names"}
# The arguments that each must have, and those that it may.
_METHODS: dict[str, tuple[set[str], set[str]]] = {
    "auth.test": (set(), set()),
    "chat.postMessage": ({"channel"}, _COMMON | {"thread_ts", "unfurl_links", "unfurl_media"}),
    "chat.postEphemeral": ({"channel", "user"}, _COMMON | {"user", "thread_ts"}),
    "chat.update": ({"channel", "ts"}, _COMMON | {"ts"}),
}


class _RefusalError(Exception):
    pass


def _need(condition: Any, code: str) -> None:
    if not condition:
        raise _RefusalError(code)


def _check_markup(text: str) -> None:
    """The only markup that passes is a bare link, and the labelled one to a run."""
    rest = re.sub(r"<https?://[^|<>\s]+(/#/runs/(\w+)\|\2)?>|&(amp|lt|gt);", "", text)
    _need(not re.search("[<>&]", rest), "unescaped")


def _check_text(text: Any, limit: int, types: tuple[str, ...] = ("plain_text",)) -> None:
    _need(text["type"] in types and 0 < len(text["text"]) <= limit, "invalid_blocks")
    is_markup = text["type"] == "mrkdwn"
    _need(set(text) <= {"type", "text", "verbatim" if is_markup else "emoji"}, "invalid_blocks")
    _need(text.get("verbatim") or not is_markup, "would_link_names")
    _check_markup(text["text"])


def _check_buttons(buttons: list[Any]) -> None:
    _need(0 < len({x["action_id"] for x in buttons}) == len(buttons) <= 25, "invalid_blocks")
    for button in buttons:
        _need(button["type"] == "button" and 0 < len(button["value"]) <= 2000, "invalid_blocks")
        _check_text(button["text"], 75)
        if "confirm" in button:
            for part, limit in {"title": 100, "text": 300, "confirm": 30, "deny": 30}.items():
                _check_text(button["confirm"][part], limit)


def _check_content(arguments: Any) -> None:
    _need(arguments.get("text"), "no_text")
    _need(len(arguments["text"]) <= 4000, "msg_too_long")
    _need(arguments.get("parse") == "none" and not arguments.get("link_names"), "would_link_names")
    _check_markup(arguments["text"])
    _need(0 < len(arguments["blocks"]) <= 50, "invalid_blocks")
    # Slack does not publish this one, nor how it counts. Users have met it at about 13,200.
    _need(len(json.dumps(arguments["blocks"], ensure_ascii=False)) <= 13000, "msg_blocks_too_long")
    for block in arguments["blocks"]:
        if block["type"] == "actions":
            _check_buttons(block["elements"])
        else:
            _need(block["type"] == "section", "invalid_blocks")
            _check_text(block["text"], 3000, ("plain_text", "mrkdwn"))


@dataclass
class Message:
    place: str
    ts: str
    thread_ts: str | None
    reader: str | None  # of an ephemeral one
    versions: list[Any] = field(default_factory=list)  # of its blocks

    @property
    def sections(self) -> list[str]:
        return [html.unescape(x["text"]["text"]) for x in self.versions[-1] if "text" in x]

    @property
    def text(self) -> str:
        return "\n".join(self.sections)

    @property
    def buttons(self) -> dict[str, Any]:
        return {x["text"]["text"]: x for y in self.versions[-1] for x in y.get("elements", [])}


class Slack:
    def __init__(self) -> None:
        self.token = f"xoxb-{secrets.token_hex(12)}"
        self.secret = secrets.token_hex(16)
        self.identity = {"team": "Acme", "team_id": TEAM, "user_id": BOT, "bot_id": "B0BOT"}
        self.messages: list[Message] = []
        self.calls: list[tuple[str, float]] = []
        self.faults: list[tuple[str, Any]] = []
        self.troubles: Iterator[Response] = iter([])  # the next calls' replies
        self.api: Any = None  # of the server that it delivers to
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()

    def __call__(self, request: Request) -> Response:
        method = request.path.removeprefix("/api/")
        with self._lock:
            self.calls.append((method, time.monotonic()))
            if trouble := next(self.troubles, None):
                return trouble
            if request.headers["authorization"] != f"Bearer {self.token}":
                return Response.json({"ok": False, "error": "invalid_auth"})
            try:
                _need(request.method == "POST" and method in _METHODS, "unknown_method")
                kind = request.headers["content-type"]
                _need(kind == "application/json; charset=utf-8", "invalid_post_type")
                return Response.json({"ok": True} | self._serve(method, request.json()))
            except (_RefusalError, KeyError) as refusal:
                self.faults.append((str(refusal), request.body))
                return Response.json({"ok": False, "error": str(refusal)})

    def _serve(self, method: str, arguments: Any) -> Any:
        required, allowed = _METHODS[method]
        _need(required <= set(arguments) <= allowed, "invalid_arguments")
        if method == "auth.test":
            return self.identity
        _check_content(arguments)
        if method == "chat.update":
            wanted = (arguments["channel"], arguments["ts"], None)
            found = [x for x in self.messages if (x.place, x.ts, x.reader) == wanted]
            _need(found, "message_not_found")
            found[0].versions.append(arguments["blocks"])
            return {"ts": found[0].ts}
        reader, ts = arguments.get("user"), self.new_ts()
        unfurls = arguments.get("unfurl_links", True) or arguments.get("unfurl_media", True)
        _need(reader or not unfurls, "would_unfurl")
        self.messages.append(
            Message(
                arguments["channel"], ts, arguments.get("thread_ts"), reader, [arguments["blocks"]]
            )
        )
        return {"message_ts" if reader else "ts": ts}

    def new_ts(self) -> str:
        return f"1700000000.{next(self._numbers):06}"

    def connect(self, api: Api) -> Any:
        self.api = api
        return api.call("PUT", "/slack", {"bot_token": self.token, "signing_secret": self.secret})

    def sign(self, body: bytes, age: int = 0, secret: str | None = None) -> dict[str, str]:
        stamp = str(int(time.time()) - age)
        key = (self.secret if secret is None else secret).encode()
        mac = hmac.new(key, f"v0:{stamp}:".encode() + body, hashlib.sha256).hexdigest()
        return {"X_Slack_Request_Timestamp": stamp, "X_Slack_Signature": f"v0={mac}"}

    def deliver(self, body: bytes, kind: str = "events", to: Api | None = None) -> Reply:
        api: Api = to or self.api
        form = "application/json" if kind == "events" else "application/x-www-form-urlencoded"
        return api.using("").send(
            "POST", f"/webhooks/slack/default/{kind}", body, Content_Type=form, **self.sign(body)
        )

    def envelope(self, user: str, text: str, **more: Any) -> Any:
        event = {"type": "message", "channel": PLACE, "user": user, "team": TEAM, "text": text}
        return {
            "type": "event_callback",
            "team_id": TEAM,
            "authorizations": [{"team_id": TEAM, "user_id": BOT, "is_bot": True}],
            "event_id": f"Ev{next(self._numbers)}",
            "event": event | {"ts": self.new_ts()} | more,
        }

    def send(self, envelope: Any, to: Api | None = None) -> str:
        """Its outcome."""
        reply = self.deliver(json.dumps(envelope).encode(), to=to)
        assert reply.status == 200, reply.body
        return str(reply.body["outcome"])

    def write(self, user: str, text: str, **more: Any) -> str:
        return self.send(self.envelope(user, text, **more))

    def start(self, user: str, text: str, **more: Any) -> str:
        """A mention, as both of its events. Returns the ts of its thread."""
        ts = self.new_ts()
        outcomes = [
            self.write(user, f"<@{BOT}> {text}", type=kind, ts=ts, **more)
            for kind in ["app_mention", "message"]
        ]
        assert outcomes == ["done", "duplicate"]
        return ts

    def payload(self, user: str, message: Message, label: str) -> Any:
        return {
            "type": "block_actions",
            "team": {"id": TEAM},
            "user": {"id": user, "team_id": TEAM},
            "channel": {"id": message.place},
            "message": {"ts": message.ts, "thread_ts": message.thread_ts, "text": "a + b & c"},
            "actions": [message.buttons[label] | {"action_ts": self.new_ts()}],
        }

    def act(self, payload: Any) -> str:
        """Its outcome."""
        form = urllib.parse.urlencode({"payload": json.dumps(payload)})
        reply = self.deliver(form.encode(), "actions")
        assert reply.status == 200, reply.body
        return str(reply.body["outcome"])

    def press(self, user: str, message: Message, label: str) -> str:
        return self.act(self.payload(user, message, label))

    def thread(self, ts: str) -> list[Message]:
        return [x for x in self.messages if x.thread_ts == ts and not x.reader]

    def shows(self, ts: str, text: str, nth: int = 0) -> Message:
        """Waits for a message of that thread to have this text."""

        def look() -> list[Message]:
            assert not self.faults
            return [x for x in self.thread(ts) if text in x.text][nth:]

        found: Message = until(look)[0]
        return found

    def whispered(self, user: str) -> Message:
        """Waits for an ephemeral message, and takes it."""
        (found,) = until(lambda: [x for x in self.messages if x.reader == user])
        with self._lock:
            self.messages.remove(found)
        assert isinstance(found, Message)
        return found
