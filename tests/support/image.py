"""Runs a deployment's own command line under bubblewrap, where there is no container runtime and no
systemd: with Postern in /usr/local, no capabilities, and nothing to write in but what it is given.
"""

import os
import signal
from pathlib import Path
from typing import Any

from support.github import GitHub
from support.processes import named
from support.user import User
from support.waiting import until


def lead_to(hub: GitHub, config: str) -> str:
    """The config, with what makes its GitHub the mock, whose CA is at /etc/mock.pem."""
    mappings = [f"'{x}:443:127.0.0.1:{hub.upstream.port}'" for x in [hub.host, f"api.{hub.host}"]]
    for key, items in [("connect_to", ", ".join(mappings)), ("upstream_cas", "/etc/mock.pem")]:
        start = f"\n{key}: ["
        has_key = start in config
        config = config.replace(start, f"{start}{items}, ") + f"{start}{items}]\n" * (not has_key)
    return config


class Container:
    def __init__(self, user: User, prefix: Path, hub: GitHub, name: str) -> None:
        assert hub.upstream.authority
        self._user = user
        self._top = user.mkdir(user.top / name)
        self.env = {"PATH": "/usr/local/bin:/usr/bin:/bin"}
        self.flags: list[Any] = ["--unshare-user", "--unshare-pid", "--die-with-parent"]
        self.flags += ["--proc", "/proc", "--dev", "/dev"]
        for path in ["/usr", "/bin", "/lib", "/lib64", "/etc/ssl", "/etc/alternatives"]:
            link = os.path.islink(path) and os.readlink(path)
            self.flags += ["--symlink", link, path] if link else ["--ro-bind-try", path, path]
        self.flags += ["--ro-bind", prefix, "/usr/local"]
        self.flags += ["--ro-bind", hub.upstream.authority.path, "/etc/mock.pem"]

    def _place(self, path: str) -> Path:
        return self._top / path.replace("/", "-")

    def add_scratch(self, path: str) -> None:
        self.flags += ["--bind", self._user.mkdir(self._place(path)), path]

    def add_file(self, path: str, content: str) -> None:
        self.flags += ["--ro-bind", self._user.write(self._place(path), content), path]

    def add_files(self, path: str, files: dict[str, bytes]) -> None:
        """Each behind a symlink, as a kubelet has them."""
        for name, content in files.items():
            self._user.write(self._place(path) / "..data" / name, content, 0o440)
            (self._place(path) / name).symlink_to(f"..data/{name}")
        self.flags += ["--ro-bind", self._place(path), path]

    def _command(self, argv: list[str]) -> list[Any]:
        return ["bwrap", *self.flags, "--remount-ro", "/", "--chdir", self.env["HOME"], *argv]

    def start(self, argv: list[str], **options: Any) -> None:
        with open(self._top / "log", "ab") as log:
            self._process = self._user.start(
                *self._command(argv), env=self.env, stdout=log, stderr=log, **options
            )

    def passes(self, argv: list[str]) -> bool:
        return self._user.call(*self._command(argv), env=self.env, expect=None).returncode == 0

    def log(self) -> str:
        return (self._top / "log").read_text()

    def wait_for(self, event: str) -> None:
        until(lambda: self._process.poll() is not None or f'"{event}"' in self.log())
        assert f'"{event}"' in self.log(), self.log()

    def terminate(self, program: str) -> None:
        os.kill(named(self._process.pid, program), signal.SIGTERM)

    def wait(self) -> None:
        assert self._process.wait(60) == 0, self.log()
