"""`apply --branch` of many commits that have the user's uncommitted work, beside `git rebase`."""

from pathlib import Path

from support.user import User, fresh_user, ordinary_id

from bench.measure import COMPARE_HEADING, compare

ROUNDS = 5
COUNTS = [100, 400, 1600]
FILES = 250  # the gate takes a change to at most 300
SCRIPT = "git add -A; git commit -qm First; git fast-import --quiet; git reset -q --hard"


def later_commits(count: int) -> str:
    """A stream for git fast-import, which is quicker than as many `git commit`."""
    stream = "reset refs/heads/main\nfrom refs/heads/main^0\n"
    for number in range(count):
        stream += "commit refs/heads/main\ncommitter Test <test@example.test> 0 +0000\n"
        stream += f"data <<END\nEdit {number}\nEND\n"
        stream += f"M 100644 inline src/{number % FILES}.js\ndata <<END\n// edit {number}\nEND\n"
    return stream


def show_times(user: User, count: int, rounds: int) -> None:
    files: dict[str, str | bytes] = {f"src/{n}.js": f"// {n}\n" for n in range(FILES)}
    repo = user.repo(files | {"notes.txt": "notes\n"}, f"project{count}")
    user.write(repo / "notes.txt", "draft\n")
    user.write(repo / "draft.txt", "draft\n")
    user.sh(f"touch first; {SCRIPT}", cwd=repo, input=later_commits(count - 1), timeout=600)
    run_id = user.record()["id"]
    user.postern("apply", "--branch=delivered", cwd=repo, timeout=600)
    delivered = int(user.git(repo, "rev-list", "--count", "main..delivered"))
    if delivered != count or "draft" in user.git(repo, "log", "--patch", "delivered"):
        raise RuntimeError(f"the branch has {delivered} commits, or the user's uncommitted work")
    user.git(user.home, "clone", "-q", "--config=gc.auto=0", repo, f"clone{count}")

    scripts = {
        f"git rebase, {count:,} commits": f"git -C clone{count} rebase -qf main origin/delivered",
        "apply --branch": f"postern apply {run_id} --branch=branch$$",
    }
    commands = {name: ["/bin/sh", "-c", f"exec {script}"] for name, script in scripts.items()}
    peer, own = compare(user, commands, rounds)
    print(f"  for each commit: {peer / count:.3f} ms and {own / count:.3f} ms\n")


def run(prefix: Path, rounds: int | None) -> None:
    rounds = rounds or ROUNDS
    print(f"\nA branch of many commits, {rounds} interleaved rounds\n\n{COMPARE_HEADING}")
    with fresh_user(prefix, ordinary_id()) as user:
        for count in COUNTS:
            show_times(user, count, rounds)
