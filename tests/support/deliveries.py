"""GitHub's deliveries about the mock's repositories, made from its published examples."""

import copy
import functools
import hmac
import itertools
import json
import uuid
from typing import Any

from support import fetched
from support.api import Api, Reply
from support.github.repository import Repository, account
from support.github.schema import Node

SECRET = "a made-up webhook secret"
_serials = itertools.count(1)

Delivery = tuple[str, Any]


@functools.cache
def examples() -> dict[str, list[Any]]:
    path = fetched("github") / "node_modules/@octokit/webhooks-examples/api.github.com/index.json"
    return {event["name"]: event["examples"] for event in json.loads(path.read_text())}


def sign(body: bytes, secret: str = SECRET) -> str:
    return "sha256=" + hmac.digest(secret.encode(), body, "sha256").hex()


def deliver(api: Api, delivery: Delivery, **headers: str) -> Reply:
    body = json.dumps(delivery[1]).encode()
    usual = {"X_GitHub_Event": delivery[0], "X_GitHub_Delivery": str(uuid.uuid4())}
    usual |= {"X_Hub_Signature_256": sign(body), "Authorization": ""}
    return api.send("POST", "/webhooks/github", body, **(usual | headers))


def _start(event: str, action: str | None, repository: Repository, sender: str) -> Any:
    payload = copy.deepcopy(next(x for x in examples()[event] if x.get("action") == action))
    payload["sender"] |= account(sender) | {"node_id": str(next(_serials))}
    payload["installation"] = payload.get("installation", {}) | {"id": repository.installation}
    if "repository" in payload:
        payload["repository"] |= {"full_name": repository.name, "default_branch": "main"}
    return payload


def _topic(topic: Node) -> Node:
    fields = {name: topic[name] for name in ["number", "title", "body"]}
    return fields | {"state": topic["state"].lower(), "user": account(topic["author"]["login"])}


def pull_request(repository: Repository, pull: Node, action: str = "opened") -> Delivery:
    payload = _start("pull_request", action, repository, pull["author"]["login"])
    head = {"sha": repository.head(pull["headRefName"])}
    payload["pull_request"] |= _topic(pull) | {"draft": pull["isDraft"]}
    payload["pull_request"]["head"] |= head
    payload["pull_request"]["head"]["repo"]["full_name"] = pull.get("fork", repository.name)
    return "pull_request", payload


def label(repository: Repository, issue: Node, sender: str, name: str = "postern") -> Delivery:
    payload = _start("issues", "labeled", repository, sender)
    payload["issue"] |= _topic(issue)
    payload["label"]["name"] = name
    return "issues", payload


def comment(repository: Repository, topic: Node, sender: str, text: str) -> Delivery:
    payload = _start("issue_comment", "created", repository, sender)
    payload["issue"] |= _topic(topic)
    if topic in repository.pulls:
        payload["issue"]["pull_request"] = {}
    payload["comment"] |= {"id": next(_serials), "body": text}
    return "issue_comment", payload


def push(repository: Repository) -> Delivery:
    payload = _start("push", None, repository, "colleague")
    return "push", payload | {"ref": "refs/heads/main", "after": repository.head("main")}


def installation(repository: Repository, action: str) -> Delivery:
    return "installation", _start("installation", action, repository, "colleague")


def selection(repository: Repository, action: str) -> Delivery:
    payload = _start("installation_repositories", action, repository, "colleague")
    listed = {f"repositories_{action}": [{"full_name": repository.name}]}
    return "installation_repositories", payload | listed
