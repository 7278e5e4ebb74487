"""Small transcripts in the formats of Claude Code and Codex."""

import json
import uuid
from pathlib import Path
from typing import Any

from support.user import User

Record = dict[str, Any]


def user(content: Any, **more: Any) -> Record:
    return {"type": "user", "message": {"role": "user", "content": content}} | more


def assistant(*blocks: str | Record, **more: Any) -> Record:
    content = [{"type": "text", "text": x} if isinstance(x, str) else x for x in blocks]
    return {"type": "assistant", "message": {"role": "assistant", "content": content}} | more


def event(kind: str, **more: Any) -> Record:
    return {"type": "event_msg", "payload": {"type": kind} | more}


def _write(owner: User, path: Path, records: list[Record]) -> Path:
    return owner.write(path, "".join(json.dumps(x) + "\n" for x in records))


def write_claude(owner: User, cwd: Path, *records: Record) -> Path:
    """The Nth record has the id "N", and follows the one before it unless it names a parent."""
    session = str(uuid.uuid4())
    common = {"sessionId": session, "cwd": str(cwd)}
    linked = [
        common | {"uuid": str(n), "parentUuid": str(n - 1) if n else None} | record
        for n, record in enumerate(records)
    ]
    return _write(owner, owner.home / f".claude/projects/project/{session}.jsonl", linked)


def write_codex(owner: User, cwd: Path, *records: Record, **meta: Any) -> Path:
    session = str(uuid.uuid4())
    head = {"type": "session_meta", "payload": {"id": session, "cwd": str(cwd)} | meta}
    path = owner.home / f".codex/sessions/2026/01/01/rollout-{session}.jsonl"
    return _write(owner, path, [head, *records])


def said(messages: list[Record]) -> list[str]:
    return [f"{x['role']}: {x['text']}" for x in messages]
