"""Usage: tidy.py BUILD_DIR [--all]

Runs clang-tidy, from the top of a checkout, on the C files that can have a new finding: those that
differ from the commit in .ci/tidy-passed, or that include a header which does. That commit is one
at which every file passed, so the choice depends on no remote, branch or count of commits.

With --all it checks every file. If they pass and are all committed, it records HEAD there."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

RECORD = Path(".ci/tidy-passed")
# Each sets the checks or the compiler's flags for the files in and below its directory.
SETTINGS = {".clang-tidy", "meson.build"}


def git_paths(command: str, *arguments: str) -> set[Path]:
    said = subprocess.check_output(["git", command, "-z", *arguments], text=True)
    return {Path(name) for name in said.split("\0") if name}


def changed_since(commit: str) -> set[Path]:
    untracked = git_paths("ls-files", "--others", "--exclude-standard")
    return git_paths("diff", "--name-only", "--no-renames", commit, "--") | untracked


def recorded_commit() -> str | None:
    name = RECORD.read_text().strip() if RECORD.exists() else ""
    verify = ["git", "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}"]
    return subprocess.run(verify, capture_output=True, text=True).stdout.strip() or None


@cache
def from_top(build: Path, name: str) -> Path:
    return Path(os.path.relpath(build / name))


def files_read(build: Path) -> dict[Path, set[Path]]:
    """For each source that has been compiled, the files that the compiler read for it."""
    said = subprocess.check_output(["ninja", "-C", build, "-t", "deps"], text=True)
    found: dict[Path, set[Path]] = {}
    for entry in said.split("\n\n"):
        names = [line.strip() for line in entry.splitlines() if line.startswith(" ")]
        paths = [from_top(build, name) for name in names]
        if paths:
            found.setdefault(paths[0], set()).update(paths)
    return found


def affected(sources: list[Path], changed: set[Path], build: Path) -> list[Path]:
    read = files_read(build)
    directories = {path.parent for path in changed if path.name in SETTINGS}
    # What `make` does not compile, such as a fuzz target, may include any header.
    headers = {path for path in changed if path.suffix == ".h"}
    return [
        source
        for source in sources
        if changed & read.get(source, {source} | headers) or directories & set(source.parents)
    ]


def passes(source: Path, build: Path) -> bool:
    argv = ["clang-tidy", "--quiet", "-p", str(build), str(source)]
    result = subprocess.run(argv, capture_output=True, text=True, errors="replace")
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def record_head(sources: list[Path], build: Path) -> None:
    if affected(sources, changed_since("HEAD"), build):
        print(f"tidy: {RECORD} is left as it is, since some of these files are not committed")
        return
    RECORD.write_bytes(subprocess.check_output(["git", "rev-parse", "HEAD"]))
    print(f"tidy: {RECORD} now names HEAD; commit it")


def main(build: Path, everything: bool) -> int:
    listed = git_paths("ls-files", "--cached", "--others", "--exclude-standard", "*.c")
    chosen = sources = sorted(path for path in listed if path.exists())
    if everything:
        why = "as asked"
    elif base := recorded_commit():
        chosen = affected(sources, changed_since(base), build)
        why = f"for what has changed since {base[:12]}"
    else:
        why = f"since {RECORD} names no commit that this clone has"
    print(f"tidy: {len(chosen)} of {len(sources)} files, {why}", flush=True)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = all(list(pool.map(lambda source: passes(source, build), chosen)))
    if passed and everything:
        record_head(sources, build)
    return 0 if passed else 1


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[2:] not in ([], ["--all"]):
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), everything=len(sys.argv) == 3))
