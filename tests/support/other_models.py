"""Mocks of OpenAI's APIs and of Gemini's. Each model runs one shell command, if it
has one, and then says DONE."""

import base64
import hashlib
import itertools
import json
import secrets
from collections.abc import Callable
from typing import Any

from support.upstream import Request, Response, Takeover

OPENAI_HOST = "api.openai.com"
GEMINI_HOST = "generativelanguage.googleapis.com"
INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 1000, 600, 30

Event = dict[str, Any]


def event_stream(events: list[Event]) -> Response:
    lines = [f"data: {json.dumps(event)}\n\n" for event in events]
    return Response(200, {"Content-Type": "text/event-stream"}, lines)


def websocket(request: Request, answer: Callable[[Event], list[Event]]) -> Takeover:
    """Answers each JSON message, which must be one frame (RFC 6455)."""
    key = request.headers["sec-websocket-key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
    proof = base64.b64encode(hashlib.sha1(key.encode()).digest())

    def serve(source: Any, sink: Any) -> None:
        sink.write(b"HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n")
        sink.write(b"Sec-WebSocket-Accept: %b\r\n\r\n" % proof)
        while (start := source.read(2)).startswith(b"\x81"):
            size = start[1] & 0x7F
            if size >= 126:
                size = int.from_bytes(source.read(2 if size == 126 else 8), "big")
            mask = itertools.cycle(source.read(4))
            for event in answer(json.loads(bytes(byte ^ next(mask) for byte in source.read(size)))):
                text = json.dumps(event).ljust(126).encode()
                sink.write(b"\x81\x7e" + len(text).to_bytes(2, "big") + text)

    return Takeover(serve)


class Responses:
    """A handler for Upstream. `asked` has each request to the model, with how it came. With
    `thinking`, it gives that as its reasoning before each answer."""

    def __init__(self, command: str, accepts: Callable[[str], bool]) -> None:
        self.command = command
        self.last_words = "DONE"
        self.thinking = ""
        self.accepts = accepts
        self.asked: list[tuple[str, Event]] = []

    def answer(self, transport: str, asked: Event) -> list[Event]:
        self.asked.append((transport, asked))
        name = secrets.token_hex(8)
        text = [{"type": "output_text", "text": self.last_words}]
        item: Event = {"type": "message", "role": "assistant", "content": text}
        ran = any(part.get("type") == "function_call_output" for part in asked.get("input", []))
        if self.command and not ran:
            item = {"type": "function_call", "call_id": f"call_{name}", "name": "exec_command"}
            item["arguments"] = json.dumps({"cmd": self.command})
        usage = {
            "input_tokens": INPUT_TOKENS,
            "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
            "output_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        }
        thought = {
            "type": "reasoning",
            "summary": [{"type": "summary_text", "text": self.thinking}],
        }
        output = [
            {"type": "response.output_item.done", "item": each | {"id": f"item_{name}_{number}"}}
            for number, each in enumerate([thought, item] if self.thinking else [item])
        ]
        return [
            {"type": "response.created", "response": {"id": name, "usage": None}},
            *(output if asked.get("generate", True) else []),
            {"type": "response.completed", "response": {"id": name, "usage": usage}},
        ]

    def __call__(self, request: Request) -> Any:
        if not self.accepts((request.headers["authorization"] or "").removeprefix("Bearer ")):
            return Response.json({"error": {"message": "bad token", "code": "token_expired"}}, 401)
        if request.path.endswith("/models"):
            return Response.json({"models": []})
        if not request.path.endswith("/responses"):
            return Response.json({}, 404)
        if request.headers["upgrade"]:
            return websocket(request, lambda asked: self.answer("websocket", asked))
        return event_stream(self.answer("http", request.json()))


class Gemini:
    """A handler for Upstream. With no `key`, it is Code Assist, which a Google login uses."""

    def __init__(self, command: str, key: str = "") -> None:
        self.command = command
        self.last_words = "DONE"
        self.key = key

    def answer(self, asked: Event) -> Event:
        part: Event = {"text": self.last_words}
        if asked.get("generationConfig", {}).get("responseMimeType") == "application/json":
            part = {"text": json.dumps({"complexity_reasoning": "small", "complexity_score": 1})}
        elif self.command and '"functionResponse"' not in json.dumps(asked["contents"]):
            call = {"name": "run_shell_command", "args": {"command": self.command}}
            part = {"functionCall": call}
        return {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {
                "promptTokenCount": INPUT_TOKENS,
                "cachedContentTokenCount": CACHED_TOKENS,
                "candidatesTokenCount": OUTPUT_TOKENS,
            },
        }

    def __call__(self, request: Request) -> Response:
        if self.key and request.headers["x-goog-api-key"] != self.key:
            return Response.json({"error": {"code": 400, "message": "API key not valid"}}, 400)
        verb = request.path.rpartition(":")[2]
        if verb == "loadCodeAssist":
            return Response.json(
                {"currentTier": {"id": "free-tier"}, "cloudaicompanionProject": "p"}
            )
        if verb not in ("generateContent", "streamGenerateContent"):
            return Response.json({})
        asked = request.json()
        answer = self.answer(asked) if self.key else {"response": self.answer(asked["request"])}
        return Response.json(answer) if verb == "generateContent" else event_stream([answer])


def chat(key: str, tool: str, command: str) -> Callable[[Request], Response]:
    """A handler for OpenAI's Chat Completions, whose model gives `command` to the shell `tool`."""

    def serve(request: Request) -> Response:
        if request.headers["authorization"] != f"Bearer {key}":
            return Response(401)
        if request.path != "/v1/chat/completions":
            return Response(404)
        asked = request.json()
        message: Event = {"role": "assistant", "content": "DONE"}
        ran = any(each["role"] == "tool" for each in asked["messages"])
        if command and asked.get("tools") and not ran:
            arguments = json.dumps({"command": command, "description": "Edit"})
            call = {"id": "call_1", "function": {"name": tool, "arguments": arguments}}
            message = {"role": "assistant", "tool_calls": [call | {"index": 0, "type": "function"}]}
        choice = {"index": 0, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
        usage = {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 11}
        answer = {"id": "1", "created": 1, "model": asked["model"], "usage": usage}
        if not asked.get("stream"):
            return Response.json(answer | {"choices": [choice | {"message": message}]})
        chunk = {"object": "chat.completion.chunk", "choices": [choice | {"delta": message}]}
        return event_stream([answer | chunk])

    return serve
