"""A person with a fresh home and a clean environment, who runs postern and git."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from support import BUILD

# No account has to exist for it.
ORDINARY_ID = 54321

SANITIZER_REPORT = re.compile(
    r"(Address|Leak|UndefinedBehavior)Sanitizer|\.[ch]:[\d:]+ runtime error"
)


def refuse_sanitizer_report(output: str | bytes | None) -> None:
    """The status alone does not show one: it may be a helper's, or the test may expect failure."""
    text = output.decode(errors="replace") if isinstance(output, bytes) else output or ""
    assert not SANITIZER_REPORT.search(text), text


class Process(subprocess.Popen[Any]):
    def communicate(self, input: Any = None, timeout: float | None = None) -> tuple[Any, Any]:
        outputs = super().communicate(input, timeout)
        for output in outputs:
            refuse_sanitizer_report(output)
        return outputs

    def end(self) -> bytes:
        """Kills the process, and returns what it wrote to stderr that nobody has read."""
        with self:
            self.kill()
            self.wait()
            if not self.stderr or self.stderr.closed:
                return b""
            os.set_blocking(self.stderr.fileno(), False)
            with open(self.stderr.fileno(), "rb", buffering=0, closefd=False) as pipe:
                return pipe.readall() or b""


class User:
    def __init__(self, top: Path, prefix: Path, uid: int) -> None:
        self.top = top
        self.uid = uid
        self.prefix = prefix
        self.isolation: list[str] = []  # flags for every sandbox that is started
        self.server_isolation = ""  # the same, as lines of a server's config
        self.slowness = 1  # by which each time limit is multiplied
        self.home = top / "home"
        self.state = self.home / ".local/state/postern"
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{prefix}/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        if "ASAN_OPTIONS" in os.environ:
            self.env["ASAN_OPTIONS"] = os.environ["ASAN_OPTIONS"]
        self._started: list[Process] = []
        self._own(top)
        self.write(
            self.home / ".gitconfig",
            "[user]\nname = Test\nemail = test@example.test\n[init]\ndefaultBranch = main\n"
            "[maintenance]\nauto = false\n",
        )
        self.home.chmod(0o700)

    def _own(self, path: Path) -> None:
        if self.uid != os.geteuid():
            os.lchown(path, self.uid, self.uid)

    def mkdir(self, path: Path) -> Path:
        if not path.exists():
            self.mkdir(path.parent)
            path.mkdir()
            self._own(path)
        return path

    def write(self, path: Path, content: str | bytes, mode: int = 0o644) -> Path:
        self.mkdir(path.parent)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        path.chmod(mode)
        self._own(path)
        return path

    def start(
        self, *argv: Any, env: dict[str, str] | None = None, **options: Any
    ) -> subprocess.Popen[Any]:
        """Starts a program as this user. It is killed at the end of the test if it still runs."""
        pipe = subprocess.PIPE
        defaults: dict[str, Any] = {
            "cwd": self.home,
            "stdin": subprocess.DEVNULL,
            "stdout": pipe,
            "stderr": pipe,
        }
        if options.get("text", True):
            defaults |= {"text": True, "errors": "replace"}
        if self.uid != os.geteuid():
            defaults |= {"user": self.uid, "group": self.uid, "extra_groups": []}
        words = [str(word) for word in argv]
        flags = [] if any(word.startswith("--server") for word in words) else self.isolation
        for command in (["postern", "run"], ["postern", "review"], ["postern", "thread", "new"]):
            for at in range(len(words)):
                if words[at : at + len(command)] == command:
                    words[at + len(command) : at + len(command)] = flags
        process = Process(words, env=self.env | (env or {}), **(defaults | options))
        self._started.append(process)
        return process

    def call(
        self,
        *argv: Any,
        input: Any = None,
        expect: int | None = 0,
        timeout: int = 90,
        **options: Any,
    ) -> subprocess.CompletedProcess[Any]:
        """Runs a program to its end, and checks its status unless `expect` is None."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        process = self.start(*argv, **options)
        out, err = process.communicate(input, timeout * self.slowness)
        assert expect in (None, process.returncode), (
            f"{argv} exited with {process.returncode}, not {expect}\n{out}\n{err}"
        )
        return subprocess.CompletedProcess(argv, process.returncode, out, err)

    def postern(self, *argv: Any, **options: Any) -> subprocess.CompletedProcess[Any]:
        return self.call("postern", *argv, **options)

    def sh(self, script: str, *flags: Any, **options: Any) -> subprocess.CompletedProcess[Any]:
        """Runs a shell script in a sandbox: in the repository `cwd`, or in none."""
        where = [] if "cwd" in options else ["--no-repo"]
        return self.postern("run", *where, *flags, "--", "sh", "-ec", script, **options)

    def record(self, run: str = "last") -> Any:
        return json.loads(self.postern("show", run, "--json").stdout)

    def git(self, repo: Path, *argv: Any, **options: Any) -> str:
        return str(self.call("git", *argv, cwd=repo, **options).stdout).rstrip("\n")

    def repo(self, files: dict[str, str | bytes] | None = None, name: str = "project") -> Path:
        """A new repository with one commit of `files`."""
        repo = self.mkdir(self.home / name)
        self.git(repo, "init", "-q")
        self.commit(repo, files or {"hello.txt": "hello\n"}, "Start")
        return repo

    def commit(self, repo: Path, files: dict[str, str | bytes], message: str = "Edit") -> str:
        for path, content in files.items():
            self.write(repo / path, content)
        self.git(repo, "add", "-A")
        self.git(repo, "commit", "-q", "--allow-empty", "-m", message)
        return self.git(repo, "rev-parse", "HEAD")

    def end_processes(self) -> None:
        refuse_sanitizer_report(b"".join([process.end() for process in self._started]))
        for scratch_dir in self.state.glob("scratch/*"):
            record = self.state / "runs" / scratch_dir.name / "record.json"
            if record.is_file() and b'"idle_ms"' in record.read_bytes():
                self.postern("thread", "stop", scratch_dir.name)
        # A run that was killed has cgroups, which the next command removes.
        if any(self.state.glob("scratch/*/cgroups")):
            self.postern("ls", expect=None)


def ordinary_id() -> int:
    return os.geteuid() or ORDINARY_ID


@contextmanager
def scratch(purpose: str) -> Iterator[Path]:
    """A directory that is removed afterwards, whatever modes its content has by then."""
    top = Path(tempfile.mkdtemp(prefix=f"postern-{purpose}-")).resolve()
    try:
        yield top
    finally:
        subprocess.run(["chmod", "-R", "u+rwX", top], check=False, capture_output=True)
        subprocess.run(["rm", "-rf", top], check=True)


@contextmanager
def installed() -> Iterator[Path]:
    """The prefix of a copy of Postern that every user can reach."""
    with scratch("prefix") as top:
        (top / "bin").mkdir()
        (top / "libexec/postern").mkdir(parents=True)
        shutil.copy(BUILD / "postern", top / "bin")
        for helper in BUILD.glob("postern-*"):
            if helper.is_file():
                shutil.copy(helper, top / "libexec/postern")
        for path in [top, *top.rglob("*")]:
            path.chmod(0o755)
        yield top


@contextmanager
def fresh_user(prefix: Path, uid: int) -> Iterator[User]:
    with scratch("test") as top:
        user = User(top, prefix, uid)
        try:
            yield user
        finally:
            user.end_processes()
