"""Servers and workers on one machine, around the mock GitHub."""

import itertools
import json
import signal
import subprocess
import threading
from typing import Any

from support.api import Api
from support.deliveries import SECRET
from support.github import GitHub
from support.postgres import free_port
from support.upstream import Request, Response
from support.user import User, refuse_sanitizer_report
from support.waiting import until

# An agent that does what the lines of its prompt that begin with "RUN " say, and keeps a history.
_TASK = "tee -a ~/.robot/said | sed -n 's/^RUN //p' | sh -e"
_REVIEW = (
    """sed -n 's/^RUN //p' | sh -e; echo '{"summary": "Read it.", "findings": []}' >findings.json"""
)
ROBOT = {
    "commands": ["robot"],
    "providers": {
        "own": {"host": "llm.test", "credentials": ["ROBOT_KEY"], "model_routes": ["POST /chat"]}
    },
    "history": [".robot"],
    "task": {"command": ["sh", "-c", _TASK], "resume": ["sh", "-c", f"echo again; {_TASK}"]},
    "review": {"command": ["sh", "-c", _REVIEW], "file": "findings.json"},
}
# Waits until the test calls release().
HOLD = "curl -s https://hold.test/"


class Daemon:
    """A server or a worker, whose log is in a file."""

    def __init__(self, site: "Site", argv: list[str], env: dict[str, str], ready: str) -> None:
        self._path = site.user.top / f"daemon-{next(site.numbers)}.log"
        with open(self._path, "ab") as log:
            self.process = site.user.start("postern", *argv, env=env, stderr=log)
        site.daemons.append(self)
        until(lambda: self.process.poll() is not None or self.logged(ready))
        assert self.process.poll() is None, self.text()

    def text(self) -> str:
        return self._path.read_text()

    def logged(self, event: str) -> list[Any]:
        lines = [x for x in self.text().splitlines(True) if x[0] == "{" and x[-1] == "\n"]
        return [x for x in map(json.loads, lines) if x["event"] == event]

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stop(self) -> None:
        self.process.send_signal(signal.SIGCONT)
        self.process.terminate()
        assert self.process.wait(60) == 0, self.text()


class Server(Daemon):
    def __init__(self, site: "Site", flags: list[str], env: dict[str, str], port: int) -> None:
        database = ["--database", site.database] if site.database else []
        usual = [f"--listen=127.0.0.1:{port}", "--slots=0", "--backoff=50ms", "--rate=10000"]
        argv = ["serve", *usual, "--drain=0", *database, *flags]
        super().__init__(site, argv, {"POSTERN_WEBHOOK_SECRET": SECRET} | env, "listening")
        assert self.process.stdout
        site.token = site.token or self.process.stdout.readline().split()[-1]
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        self._site = site

    @property
    def admin(self) -> Api:
        return Api(self.port, self._site.token)


class Site:
    def __init__(self, hub: GitHub, user: User, database: str | None, quiet: bool = False) -> None:
        self._quiet = quiet
        self.hub = hub
        self.user = user
        self.database = database
        self.token = ""
        self.daemons: list[Daemon] = []
        self.numbers = itertools.count(1)
        self.held: list[Request] = []
        self._released = threading.Event()
        hub.others |= {"hold.test": self._hold, "llm.test": lambda _: Response(body="fine")}
        self.configure()

    def _hold(self, request: Request) -> Response:
        self.held.append(request)
        self._released.wait()
        return Response()

    def release(self) -> None:
        self._released.set()

    def configure(self, more: str = "", agent: str = "robot", robot: Any = ROBOT) -> None:
        """The workers' config is the servers' without the App."""
        usual = f"agents: {json.dumps({'robot': robot})}\nallow: [hold.test]\nceiling: ['*.test']\n"
        usual += self.user.server_isolation
        self.hub.configure(self.user, more=f"{usual}agent: {agent}\n{more}")
        path = self.user.home / ".config/postern/config.yaml"
        self.user.write(path.with_name("worker.yaml"), path.read_text().partition("github:")[0])

    def serve(self, *flags: str, port: int = 0, **env: str) -> Server:
        return Server(self, list(flags), env, port or free_port())

    def work(self, api: Api, *flags: str, url: str = "", home: str = "", **env: str) -> Daemon:
        """A separate worker, with a state directory of its own."""
        token = api.worker_token()
        return self.work_with(
            token, url or f"http://127.0.0.1:{api.port}", *flags, home=home, **env
        )

    def work_with(self, token: str, url: str, *flags: str, home: str = "", **env: str) -> Daemon:
        state = self.user.home / (home or f"worker-{next(self.numbers)}")
        env |= {"POSTERN_TOKEN": token, "POSTERN_HOME": str(state)}
        config = "--config=.config/postern/worker.yaml"
        return Daemon(
            self, ["worker", "--server", url, config, "--drain=0", *flags], env, "worker_ready"
        )

    def sql(self, text: str) -> str:
        path = self.user.state / "server/postern.db"
        argv = (
            ["psql", self.database, "-Atc"]
            if self.database
            else ["sqlite3", "-cmd", ".timeout 9000", str(path)]
        )
        return str(self.user.call(*argv, text).stdout).strip()

    def dump(self) -> bytes:
        """All that the database holds."""
        if self.database:
            return bytes(
                self.user.call(
                    "pg_dump",
                    self.database,
                    env={"PGOPTIONS": "-c bytea_output=escape"},
                    text=False,
                ).stdout
            )
        return b"".join(x.read_bytes() for x in self.user.state.glob("server/postern.db*"))

    def __enter__(self) -> "Site":
        return self

    def __exit__(self, *_: Any) -> None:
        self.release()
        for daemon in sorted(self.daemons, key=lambda each: isinstance(each, Server)):
            try:
                if daemon.process.poll() is None:
                    daemon.stop()
            except subprocess.TimeoutExpired:
                print(daemon.text())
                raise
            refuse_sanitizer_report(daemon.text())
            if not self._quiet:
                print(*[x for x in daemon.text().splitlines() if '"status":20' not in x], sep="\n")
