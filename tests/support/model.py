"""A mock of Anthropic's Messages API, whose model follows a script."""

import json
import secrets
from collections.abc import Iterator
from typing import Any

from support.upstream import Request, Response

HOST = "api.anthropic.com"

Block = dict[str, Any]


def make_key() -> str:
    """A made-up key in the shape of a real one."""
    return "-".join(["sk", "ant", "api03", secrets.token_urlsafe(70)[:93] + "AA"])


def tool(name: str, **arguments: Any) -> Block:
    return {"type": "tool_use", "name": name, "input": arguments}


def _event(kind: str, **fields: Any) -> str:
    return f"event: {kind}\ndata: {json.dumps({'type': kind} | fields)}\n\n"


def _parts(block: Block) -> tuple[Block, list[Block]]:
    """How a block starts in a stream, and its deltas."""
    if block["type"] == "text":
        return block | {"text": ""}, [{"type": "text_delta", "text": block["text"]}]
    if block["type"] == "thinking":
        names = ["thinking", "signature"]
        deltas = [{"type": f"{name}_delta", name: block[name]} for name in names]
        return block | dict.fromkeys(names, ""), deltas
    delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    return block | {"input": {}}, [delta]


def _stream(message: dict[str, Any]) -> Iterator[str]:
    yield _event("message_start", message=message | {"content": [], "stop_reason": None})
    for index, (empty, deltas) in enumerate(map(_parts, message["content"])):
        yield _event("content_block_start", index=index, content_block=empty)
        for delta in deltas:
            yield _event("content_block_delta", index=index, delta=delta)
        yield _event("content_block_stop", index=index)
    end = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield _event("message_delta", delta=end, usage=message["usage"])
    yield _event("message_stop")


def _error(status: int, kind: str) -> Response:
    return Response.json({"type": "error", "error": {"type": kind, "message": kind}}, status)


def _tool_results(messages: list[dict[str, Any]]) -> list[Block]:
    contents = [message["content"] for message in messages]
    blocks = [block for content in contents if isinstance(content, list) for block in content]
    return [block for block in blocks if block["type"] == "tool_result"]


class Model:
    """A handler for Upstream. It accepts only `key`, asks for each of `calls` in turn, and then
    says `last_words`. What the tools answered is kept in `results`. With `thinking`, it thinks
    that before each answer."""

    def __init__(self, key: str, calls: list[Block], last_words: str = "DONE") -> None:
        self.key = key
        self.calls = calls
        self.last_words = last_words
        self.thinking = ""
        self.results: list[Block] = []

    def __call__(self, request: Request) -> Response:
        if request.headers["x-api-key"] != self.key:
            return _error(401, "authentication_error")
        if (request.method, request.path) != ("POST", "/v1/messages"):
            return _error(404, "not_found_error")

        asked = request.json()
        block = {"type": "text", "text": self.last_words}
        # Agents also ask side questions, such as for a title, and offer no tools with those.
        if asked.get("tools"):
            self.results = _tool_results(asked["messages"])
            if (turn := len(self.results)) < len(self.calls):
                block = self.calls[turn] | {"id": f"toolu_{turn}"}
        thought = {"type": "thinking", "thinking": self.thinking, "signature": "made-up"}
        message = {
            "id": f"msg_{secrets.token_hex(8)}",
            "type": "message",
            "role": "assistant",
            "model": asked["model"],
            "content": [thought, block] if self.thinking else [block],
            "stop_reason": "end_turn" if block["type"] == "text" else "tool_use",
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }
        if asked.get("stream"):
            return Response(200, {"Content-Type": "text/event-stream"}, _stream(message))
        return Response.json(message)
