"""The mock GitHub's REST routes within one repository."""

import re
from collections.abc import Callable
from typing import Any

from support.github.repository import Repository, account
from support.github.schema import Declined, Node
from support.github.tokens import Token

BODY_MAX = 65536
CLONE_TOKEN = "TEMPORARYCLONETOKEN"

Answer = tuple[int, Any]


def failure(status: int, message: str, *errors: Any) -> Answer:
    return status, {"message": message} | ({"errors": list(errors)} if errors else {})


class Rest:
    def __init__(self, repository: Repository, token: Token, query: Node, body: Any) -> None:
        self.repository = repository
        self.token = token
        self.query = query
        self.body = body

    def answer(self, method: str, path: str) -> Answer:
        routes: dict[str, Callable[..., Answer]] = {
            "GET ": self._describe,
            r"GET /contents/([^/]+)": self._file,
            "GET /issues": self._list_issues,
            r"GET /issues/(\d+)": self._issue,
            r"GET /collaborators/([^/]+)/permission": self._permission,
            "GET /actions/secrets": lambda: (200, {"secrets": [{"name": "DEPLOY_KEY"}]}),
            "GET /pulls": self._list_pulls,
            "POST /pulls": self._create_pull,
            r"GET /pulls/(\d+)": lambda number: (200, self._pull(self._find(number))),
            r"PATCH /pulls/(\d+)": self._update_pull,
            r"GET /pulls/(\d+)/reviews": lambda number: (200, self._find(number)["posted_reviews"]),
            r"POST /pulls/(\d+)/reviews": self._review,
        }
        if method != "GET" and not (
            self.token.reaches(self.repository.name) and self.token.may("pull_requests", "write")
        ):
            return failure(403, "Resource not accessible by integration")
        if len((self.body or {}).get("body", "")) > BODY_MAX:
            return failure(422, "Validation Failed", "Body is too long")
        for route, serve in routes.items():
            if match := re.fullmatch(route, f"{method} {path}"):
                try:
                    return serve(*match.groups())
                except Declined as declined:
                    if declined.error["type"] == "NOT_FOUND":
                        break
                    return failure(422, "Validation Failed", {"message": declined.error["message"]})
        return failure(404, "Not Found")

    def _find(self, number: str) -> Node:
        return self.repository.find(int(number), self.repository.pulls)

    def _describe(self) -> Answer:
        rights = {"admin": False, "pull": True, "push": True}
        name = self.repository.name
        return 200, {"full_name": name, "permissions": rights, "temp_clone_token": CLONE_TOKEN}

    def _file(self, name: str) -> Answer:
        url = f"https://raw.example.test/{self.repository.name}/{name}?token={CLONE_TOKEN}"
        return 200, [{"name": name, "download_url": url}]

    def _list_issues(self) -> Answer:
        return 200, [{"number": x["number"], "title": x["title"]} for x in self.repository.issues]

    def _issue(self, number: str) -> Answer:
        topic = self.repository.find(int(number), self.repository.topics)
        shown = {"title": topic["title"], "body": topic["body"], "state": topic["state"].lower()}
        if topic in self.repository.pulls:
            shown["pull_request"] = {}
        return 200, shown | {"user": account(topic["author"]["login"])}

    def _permission(self, login: str) -> Answer:
        level = self.repository.collaborators.get(login, "none")
        return 200, {"permission": level, "role_name": level}

    def _pull(self, pull: Node) -> Node:
        def end(branch: str, fork: str | None = None) -> Node:
            repo = {"full_name": fork or self.repository.name}
            return {"ref": branch, "sha": self.repository.head(branch), "repo": repo}

        return {
            "number": pull["number"],
            "html_url": pull["url"],
            "state": "open" if pull["state"] == "OPEN" else "closed",
            "title": pull["title"],
            "body": pull["body"],
            "draft": pull["isDraft"],
            "user": account(pull["author"]["login"]),
            "head": end(pull["headRefName"], pull.get("fork")),
            "base": end(pull["baseRefName"]),
        }

    def _list_pulls(self) -> Answer:
        # GitHub passes over a filter that lacks the owner.
        _, _, head = self.query.get("head", "").partition(":")
        pulls = [self._pull(x) for x in self.repository.pulls if head in ("", x["headRefName"])]
        return 200, [x for x in pulls if self.query.get("state", "open") in ("all", x["state"])]

    def _create_pull(self) -> Answer:
        asked = self.body
        fields = {"title": asked["title"], "body": asked["body"], "isDraft": asked["draft"]}
        pull = self.repository.open_pull(asked["head"], asked["base"], self.token.login, **fields)
        return 201, self._pull(pull)

    def _update_pull(self, number: str) -> Answer:
        pull = self._find(number)
        pull.update(self.body)
        return 200, self._pull(pull)

    def _is_anchored(self, pull: Node, comment: Node) -> bool:
        line, start = comment["line"], comment.get("start_line")
        sides = {comment.get("side"), comment.get("start_side") if start else "RIGHT"}
        hunks = self.repository.hunks(pull, comment["path"])
        in_one_hunk = any(line in hunk and (start or line) in hunk for hunk in hunks)
        in_order = start is None or start < line
        return sides == {"RIGHT"} and in_one_hunk and in_order and len(comment["body"]) <= BODY_MAX

    def _review(self, number: str) -> Answer:
        pull, asked = self._find(number), self.body
        comments = asked.get("comments", [])
        if not all(self._is_anchored(pull, comment) for comment in comments):
            return failure(422, "Unprocessable Entity", "Line could not be resolved")
        review = {
            "html_url": f"{pull['url']}#review-{len(pull['posted_reviews']) + 1}",
            "user": {"login": self.token.login},
            "state": {"COMMENT": "COMMENTED", None: "PENDING"}.get(asked.get("event"), "APPROVED"),
            "commit_id": asked.get("commit_id"),
            "body": asked["body"],
        }
        pull["posted_reviews"].append(review)
        pull.setdefault("posted_comments", []).extend(comments)
        return 200, review
