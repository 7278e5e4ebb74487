"""Git's own server for HTTP, behind a mock."""

import subprocess
from pathlib import Path

from support.upstream import Request, Response


def http_backend(request: Request, root: Path, path: str, env: dict[str, str]) -> Response:
    """What `git http-backend` answers for `path`, among the repositories under `root`."""
    env = env | {
        "GIT_PROJECT_ROOT": str(root),
        "GIT_HTTP_EXPORT_ALL": "1",
        "PATH_INFO": path,
        "QUERY_STRING": request.target.partition("?")[2],
        "REQUEST_METHOD": request.method,
        "CONTENT_TYPE": request.headers["content-type"] or "",
        "HTTP_CONTENT_ENCODING": request.headers["content-encoding"] or "",
        "HTTP_GIT_PROTOCOL": request.headers["git-protocol"] or "",
    }
    done = subprocess.run(["git", "http-backend"], env=env, input=request.body, capture_output=True)
    head, _, body = done.stdout.partition(b"\r\n\r\n")
    fields = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
    return Response(int(fields.pop("Status", "200")[:3]), fields, body)
