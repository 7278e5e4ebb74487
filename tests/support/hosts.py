"""Further hosts, for root. Each is a network namespace with one link, to the test run's own."""

import contextlib
import ctypes
import os
import socketserver
import subprocess
import threading
from collections.abc import Iterator
from typing import Any

from support.netns import CLONE_NEWNET
from support.upstream import Upstream

NETWORK = "198.51.100"  # RFC 5737
LINKS_MAX = 64
OUR_MAC, ITS_MAC, NOBODYS_MAC = (f"02:00:00:00:00:0{n}" for n in (1, 2, 3))

_libc = ctypes.CDLL(None, use_errno=True)


def _check(result: int) -> None:
    if result != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _ip(*lines: str) -> None:
    subprocess.run(["ip", "-batch", "-"], input="\n".join(lines), text=True, check=True)


def _open_namespace() -> int:
    return os.open("/proc/thread-self/ns/net", os.O_RDONLY)


@contextlib.contextmanager
def _coming_back() -> Iterator[None]:
    home = _open_namespace()
    try:
        yield
    finally:
        _check(_libc.setns(home, CLONE_NEWNET))
        os.close(home)


class Host:
    """It reaches the test at `gateway` and nothing else, so no other host."""

    def __init__(self) -> None:
        self._ends = contextlib.ExitStack()
        with _coming_back():
            _check(_libc.unshare(CLONE_NEWNET))
            self._namespace = _open_namespace()
        self._ends.callback(os.close, self._namespace)
        number = next(filter(self._make_link, range(LINKS_MAX, 0, -1)))
        self._link = f"host{number}"
        self._ends.callback(_ip, f"link delete {self._link}")
        self.gateway, self.address = (f"{NETWORK}.{4 * number - n}" for n in (3, 2))
        _ip(f"address add {self.gateway}/30 dev {self._link}", f"link set {self._link} up")
        with self.entered():
            _ip(f"address add {self.address}/30 dev eth0", "link set eth0 up", "link set lo up")
        self.connect()

    def _make_link(self, number: int) -> bool:
        """False if a test beside this one has that number. A whole message fits in a packet."""
        there = f"/proc/{os.getpid()}/fd/{self._namespace}"
        command = f"ip link add host{number} address {OUR_MAC} mtu 65000 type veth"
        command += f" peer name eth0 address {ITS_MAC} mtu 65000 netns {there}"
        done = subprocess.run(command.split(), capture_output=True, text=True)
        assert done.returncode == 0 or "File exists" in done.stderr, done.stderr
        return done.returncode == 0

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        """The sockets and processes that this thread makes meanwhile are on this host."""
        with _coming_back():
            _check(_libc.setns(self._namespace, CLONE_NEWNET))
            yield

    def connect(self, sends: bool = True, receives: bool = True) -> None:
        """Packets in a direction that is false are lost, and their sender is not told."""
        with self.entered():
            _ip(f"neigh replace {self.gateway} dev eth0 lladdr {OUR_MAC if sends else NOBODYS_MAC}")
        target = ITS_MAC if receives else NOBODYS_MAC
        _ip(f"neigh replace {self.address} dev {self._link} lladdr {target}")

    def cut(self) -> None:
        self.connect(sends=False, receives=False)

    def offer(self, mock: Upstream) -> None:
        """Has the mock answer on this host's loopback too, where no cut affects it."""

        class Visit(socketserver.BaseRequestHandler):
            def handle(self) -> None:
                mock.finish_request(self.request, self.client_address)

        with self.entered():
            door = socketserver.ThreadingTCPServer(("127.0.0.1", mock.port), Visit)
        door.daemon_threads = True
        threading.Thread(target=door.serve_forever, args=(0.02,), daemon=True).start()
        self._ends.callback(door.server_close)
        self._ends.callback(door.shutdown)

    def __enter__(self) -> "Host":
        return self

    def __exit__(self, *_: Any) -> None:
        self._ends.close()
