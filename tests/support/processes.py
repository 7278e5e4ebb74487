"""Looking at the processes that a test started."""

import contextlib
import os
import select
import signal
import subprocess
from pathlib import Path

from support.waiting import until

ENDED = (FileNotFoundError, ProcessLookupError)


def read(path: Path) -> str:
    """A file in /proc, which is empty if its process or thread has just ended."""
    with contextlib.suppress(*ENDED):
        return path.read_text(errors="replace")
    return ""


def descendants(pid: int) -> list[int]:
    found = []
    with contextlib.suppress(*ENDED):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            for child in map(int, read(thread / "children").split()):
                found += [child, *descendants(child)]
    return found


def tree(pid: int) -> str:
    """The process and its descendants, with where in the kernel each one waits."""
    pids = ",".join(map(str, [pid, *descendants(pid)]))
    argv = ["ps", "--forest", "--width=200", "-o", "pid,etimes,stat,wchan:20,args", "-p", pids]
    return subprocess.run(argv, capture_output=True, text=True, errors="replace").stdout


def named(pid: int, *names: str) -> int:
    """The one descendant of `pid` with such a name. It may be just about to take the name, and a
    child of its own may have it until that child's exec."""

    def look() -> int:
        found = [p for p in descendants(pid) if read(Path(f"/proc/{p}/comm"))[:-1] in names]
        return found[0] if len(found) == 1 else 0

    return int(until(look))


def first_inside(pid: int) -> int:
    """The first process of the sandbox, as the host sees it."""
    return named(pid, "postern-init", "postern-vm-host")


def status(pid: int) -> dict[str, str]:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}


class Deaths:
    """Holds on to processes, so that a reused id cannot be mistaken for one of them."""

    def __init__(self, pids: list[int]) -> None:
        self._handles = []
        for pid in pids:
            with contextlib.suppress(*ENDED):
                self._handles.append(os.pidfd_open(pid))
        assert self._handles, "there is no process to watch"

    def cause(self) -> None:
        for handle in self._handles:
            with contextlib.suppress(*ENDED):
                signal.pidfd_send_signal(handle, signal.SIGKILL)

    def all_within(self, seconds: float) -> bool:
        dead = all(select.select([handle], [], [], seconds)[0] for handle in self._handles)
        for handle in self._handles:
            os.close(handle)
        return dead


def cgroups(pid: int) -> list[Path]:
    """The cgroups that Postern made for the process."""
    rows = [line.split(":", 2) for line in Path(f"/proc/{pid}/cgroup").read_text().splitlines()]
    paths = [Path("/sys/fs/cgroup", controller, path[1:]) for _, controller, path in rows]
    return [path for path in paths if path.name.startswith("postern-")]


def kill_with_descendants(run: subprocess.Popen[str]) -> None:
    """Kills postern, and waits until all that it started has died with it."""
    deaths = Deaths(descendants(run.pid))
    run.kill()
    run.wait()
    assert deaths.all_within(30)
