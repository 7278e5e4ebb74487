"""A repository of the mock GitHub: a real bare one on disk, with its issues and pull requests."""

import itertools
import re
import subprocess
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from support.github.schema import Declined, Node

GIT_ENV = {"PATH": "/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM": "1", "HOME": "/nonexistent"} | {
    f"GIT_{role}_{part}": text
    for role in ("AUTHOR", "COMMITTER")
    for part, text in {"NAME": "Colleague", "EMAIL": "colleague@example.test"}.items()
}
_numbers = itertools.count(1000)


def actor(login: str) -> Node:
    return {"__typename": "User", "id": f"U_{login}", "login": login, "name": login}


def account(login: str) -> Node:
    """As REST has it."""
    return {"login": login, "id": zlib.crc32(login.encode())}


class Repository:
    def __init__(self, root: Path, host: str, name: str, private: bool, installation: int) -> None:
        self.name = name
        self.path = root / f"{name}.git"
        self.url = f"https://{host}/{name}"
        self.private = private
        self.installation = installation
        self.number = next(_numbers)
        self.topics: list[Node] = []
        self.collaborators = {"colleague": "write"}
        self.path.mkdir(parents=True)
        self.git("init", "-q", "--bare", "-b", "main")
        settings = {
            "core.logAllRefUpdates": "always",
            "http.receivepack": "true",
            "gc.auto": "0",
            "receive.unpackLimit": "1",
        }
        for key, value in settings.items():
            self.git("config", key, value)
        self.node = self._describe()
        self.labels = [self._node("Label", name=label) for label in ("bug", "docs")]

    def git(self, *argv: str, input: bytes = b"", env: dict[str, str] | None = None) -> str:
        options: dict[str, Any] = {"env": GIT_ENV | (env or {}), "input": input, "check": True}
        done = subprocess.run(["git", *argv], cwd=self.path, stdout=subprocess.PIPE, **options)
        return str(done.stdout.decode(errors="replace")).rstrip("\n")

    def head(self, branch: str) -> str | None:
        return self.git("for-each-ref", "--format=%(objectname)", f"refs/heads/{branch}") or None

    def refs(self) -> set[str]:
        return set(self.git("for-each-ref", "--format=%(refname)").split())

    def updates(self, branch: str) -> int:
        log = self.path / "logs/refs/heads" / branch
        return len(log.read_text().splitlines()) if log.exists() else 0

    def objects(self) -> set[str]:
        """All that it holds, whether or not a ref leads there."""
        listed = self.git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)")
        return set(listed.split())

    def unreferenced(self) -> set[str]:
        reached = self.git("rev-list", "--objects", "--all", "--reflog", "--no-object-names")
        return self.objects() - set(reached.split())

    def commit(self, branch: str, files: dict[str, str | bytes | None], start: str = "main") -> str:
        """Somebody else's commit. None removes a file."""
        parent = self.head(branch) or self.head(start)
        index = {"GIT_INDEX_FILE": str(self.path / "scratch-index")}
        self.git("read-tree", parent or "--empty", env=index)
        entries = b""
        for path, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            blob = data is not None and self.git("hash-object", "-w", "--stdin", input=data)
            entries += f"{'100644 ' + blob if blob else '0 ' + '0' * 40}\t{path}\0".encode()
        self.git("update-index", "-z", "--index-info", input=entries, env=index)
        parents = ["-p", parent] if parent else []
        made = self.git("commit-tree", self.git("write-tree", env=index), *parents, "-m", "Work")
        self.git("update-ref", f"refs/heads/{branch}", made)
        for pull in self.pulls:
            if pull["headRefName"] == branch:
                self.git("update-ref", f"refs/pull/{pull['number']}/head", made)
        return made

    def _node(self, kind: str, **fields: Any) -> Node:
        identity = {"__typename": kind, "id": f"{kind[0]}_{next(_numbers)}"}
        return identity | {"repository": self.node} | fields

    @property
    def issues(self) -> list[Node]:
        return [topic for topic in self.topics if topic["__typename"] == "Issue"]

    @property
    def pulls(self) -> list[Node]:
        return [topic for topic in self.topics if topic["__typename"] == "PullRequest"]

    def _topic(self, kind: str, part: str, author: str, fields: Node) -> Node:
        number = len(self.topics) + 1
        common = {"number": number, "url": f"{self.url}/{part}/{number}", "author": actor(author)}
        empty = {"state": "OPEN", "body": "", "comments": [], "labels": []}
        self.topics.append(self._node(kind, **(common | empty | fields)))
        return self.topics[-1]

    def open_issue(self, title: str, author: str = "colleague", **fields: Any) -> Node:
        return self._topic("Issue", "issues", author, {"title": title} | fields)

    def open_pull(
        self, head: str, base: str = "main", author: str = "colleague", **fields: Any
    ) -> Node:
        if any(pull["headRefName"] == head and pull["state"] == "OPEN" for pull in self.pulls):
            raise Declined("UNPROCESSABLE", f"A pull request already exists for {head}.")
        if not (tip := self.head(head)) or not self.head(base):
            raise Declined("UNPROCESSABLE", "Head sha can't be blank")
        check = {"__typename": "CheckRun", "name": "unit-tests", "status": "COMPLETED"}
        rollup = {"contexts": [check | {"conclusion": "SUCCESS"}]}
        described = {
            "title": "A change",
            "isDraft": False,
            "mergeStateStatus": "CLEAN",
            "headRefName": head,
            "baseRefName": base,
            "headRefOid": lambda: self.head(head),
            "headRepository": self.node,
            "headRepositoryOwner": self.node["owner"],
            "commits": [{"commit": {"oid": tip, "statusCheckRollup": rollup}}],
            "posted_reviews": [],
        }
        pull = self._topic("PullRequest", "pull", author, described | fields)
        self.git("update-ref", f"refs/pull/{pull['number']}/head", tip)
        return pull

    def diff(self, pull: Node, *paths: str) -> str:
        span = f"{pull['baseRefName']}...{pull['headRefName']}"
        return self.git("--literal-pathspecs", "diff", "-M", span, "--", *paths) + "\n"

    def hunks(self, pull: Node, path: str) -> list[range]:
        """The lines of the new file on which a review may comment."""
        span = f"{pull['baseRefName']}...{pull['headRefName']}"
        fields = self.git("diff", "-M", "-z", "--name-status", span).split("\0")
        names = []
        while len(fields) > 1:
            count = 2 if fields[0][0] == "R" else 1
            names.append(fields[1 : 1 + count])
            del fields[: 1 + count]
        diffs = "".join(self.diff(pull, *both) for both in names if both[-1] == path)
        found = re.findall(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", diffs, re.MULTILINE)
        return [range(int(start), int(start) + int(count or 1)) for start, count in found]

    def find(self, number: int, topics: list[Node]) -> Node:
        for topic in topics:
            if topic["number"] == number:
                return topic
        raise Declined("NOT_FOUND", f"Could not resolve to a node with the number of {number}.")

    def _describe(self) -> Node:
        def lister(topics: Callable[[], list[Node]]) -> Callable[..., list[Node]]:
            return lambda states=None, headRefName=None, **_: [
                topic
                for topic in topics()
                if topic["state"] in (states or [topic["state"]])
                and headRefName in (None, topic.get("headRefName"))
            ]

        owner, name = self.name.split("/")
        return {
            "__typename": "Repository",
            "id": f"R_{self.number}",
            "name": name,
            "nameWithOwner": self.name,
            "owner": actor(owner),
            "url": self.url,
            "hasIssuesEnabled": True,
            "viewerPermission": "WRITE",
            "tempCloneToken": "a-clone-token",
            "defaultBranchRef": {"name": "main"},
            "labels": lambda **_: self.labels,
            "label": lambda name: next((x for x in self.labels if x["name"] == name), None),
            "issues": lister(lambda: self.issues),
            "pullRequests": lister(lambda: self.pulls),
            "issue": lambda number: self.find(number, self.issues),
            "pullRequest": lambda number: self.find(number, self.pulls),
            "issueOrPullRequest": lambda number: self.find(number, self.topics),
        }
