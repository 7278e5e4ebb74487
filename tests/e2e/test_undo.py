"""`postern undo`, and what becomes of an apply or an undo that is killed."""

import itertools
import shutil

import pytest
from support.edits import AFTER, EVERY_KIND, FILES, LINES, NO_LEAK_CHECK, exact_state, host
from support.trees import contents
from support.waiting import until

ODD_TREE = """chmod 600 text; chmod 4750 gone; chmod 2710 dir; mkdir -m 700 dir/empty new
    ln -s nowhere old-link; mkdir -m 750 only; printf 'a\\r\\n' >only/$(printf 'caf\\351')
    git config core.autocrlf input; git add old-link only; git commit -qm More"""

# What the user does before the run; the run; what the user does since; each apply's flags.
APPLIES = {
    "every kind": (ODD_TREE, f"{EVERY_KIND}; rm -r only; ln -sf text old-link", "true", [[]]),
    "forced": (
        "echo 1 >draft; echo 2 >>text",
        "git reset -q --hard; rm draft",
        "true",
        [["--force"]],
    ),
    "held back, then forced": ("echo 1 >draft", "rm draft; touch new", "true", [[], ["--force"]]),
    "in parts": ("true", EVERY_KIND, "true", [["--", "text"], ["--", "dir"], []]),
    "markers": ("true", EVERY_KIND, "sed -i s/1/uno/ text", [["--markers"]]),
}


@pytest.mark.parametrize("case", APPLIES)
def test_each_apply_is_reversed_exactly(user, case):
    before, script, since, applies = APPLIES[case]
    repo = user.repo(FILES)
    host(user, repo, before)
    user.sh(script, cwd=repo)
    host(user, repo, since)
    states = [(exact_state(user, repo), user.record())]
    for flags in applies:
        user.postern("apply", *flags, cwd=repo, expect=int(case == "markers"))
        states.append((exact_state(user, repo), user.record()))
        assert states[-1][0] != states[-2][0]
    for state in reversed(states[:-1]):
        user.postern("undo", cwd=repo)
        assert (exact_state(user, repo), user.record()) == state
    assert "no apply to undo" in user.postern("undo", cwd=repo, expect=2).stderr
    user.postern("apply", *applies[0], cwd=repo, expect=None)
    assert exact_state(user, repo) == states[1][0]


def test_later_edits_are_kept(anyone):
    repo = anyone.repo(FILES)
    before = contents(repo)
    anyone.sh(EVERY_KIND, "--apply", cwd=repo)
    host(anyone, repo, "sed -i s/9/nine/ text; chmod 640 text; echo 1 >new/mine; rm link")
    anyone.postern("undo", cwd=repo)
    later = {"text": LINES.replace("9", "nine").encode(), "new/mine": b"1\n"}
    assert contents(repo) == before | later
    assert (repo / "text").stat().st_mode & 0o777 == 0o640


# What the user does after the apply, and the path that is named.
CONFLICTS = {
    "same line": ("sed -i s/one/uno/ text", "text"),
    "a new file edited": ("echo more >>new/deep/file", "new/deep/file"),
    "an edited file deleted": ("rm text", "text"),
    "binary": ("printf 3 >>dir", "dir"),
}


@pytest.mark.parametrize("case", CONFLICTS)
def test_a_conflict_changes_nothing_and_force_loses_nothing(anyone, case):
    script, path = CONFLICTS[case]
    repo = anyone.repo(FILES)
    before = contents(repo)
    anyone.sh(EVERY_KIND, "--apply", cwd=repo)
    host(anyone, repo, script)
    state = exact_state(anyone, repo)
    said = anyone.postern("undo", cwd=repo, expect=1).stderr
    assert f"conflict with undoing it: {path}" in said and "--force" in said
    assert exact_state(anyone, repo) == state
    anyone.postern("undo", "--force", cwd=repo)
    edited = {f"{path}.edited": state[0][path]} if path in state[0] else {}
    assert contents(repo) == before | edited


def test_nothing_is_restored_through_a_symlink(anyone):
    repo, outside = anyone.repo(FILES), anyone.mkdir(anyone.home / "outside")
    anyone.sh("rm dir/a", "--apply", cwd=repo)
    host(anyone, repo, "ln -s ../outside dir")
    assert "in the place of dir/a" in anyone.postern("undo", "--force", cwd=repo, expect=1).stderr
    assert list(outside.iterdir()) == []


def test_the_default_is_the_latest_apply_in_this_repository(anyone):
    repo, other = anyone.repo(), anyone.repo(name="other")
    anyone.sh("touch older", cwd=repo)
    older = anyone.record()["id"]
    anyone.sh("touch newer", "--apply", cwd=repo)
    anyone.postern("apply", older, cwd=repo)
    anyone.sh("touch elsewhere", "--apply", cwd=other)
    for status in ["?? newer", ""]:
        anyone.postern("undo", cwd=repo)
        assert anyone.git(repo, "status", "-s") == status
    anyone.postern("undo", cwd=repo, expect=2)
    assert (other / "elsewhere").exists()


def test_a_thread_applies_again_what_was_undone(anyone):
    repo = anyone.repo()
    thread = anyone.postern("thread", "new", cwd=repo).stdout.strip()
    for script in ["echo 1 >a", "echo 2 >a; touch b"]:
        anyone.postern("thread", "exec", thread, "--", "sh", "-c", script)
        anyone.postern("apply", thread)
    anyone.postern("undo", thread)
    assert (anyone.git(repo, "status", "-s"), (repo / "a").read_text()) == ("?? a", "1\n")
    anyone.postern("thread", "exec", thread, "--", "sh", "-c", "echo 3 >a")
    anyone.postern("thread", "stop", thread)
    anyone.postern("apply", thread)
    assert (anyone.git(repo, "status", "-s"), (repo / "a").read_text()) == ("?? a\n?? b", "3\n")


def test_a_follow_up_has_what_was_undone(anyone):
    repo = anyone.repo()
    anyone.sh("touch a b", "--apply", cwd=repo)
    first = anyone.record()["id"]
    anyone.postern("undo", cwd=repo)
    anyone.postern("apply", "--", "a", cwd=repo)
    anyone.sh("test -e b; touch c", "--continue", "--apply", cwd=repo)
    assert "and was applied too; undo it first" in anyone.postern("undo", first, expect=1).stderr
    for _ in range(2):
        anyone.postern("undo", cwd=repo)
    assert anyone.git(repo, "status", "-s") == ""
    anyone.postern("apply", cwd=repo)
    assert anyone.git(repo, "status", "-s") == "?? a\n?? b\n?? c"


def test_several_repositories_are_undone_together(anyone):
    repos = [anyone.repo(name=name) for name in ["one", "two"]]
    flags = [f"--repo={repo}" for repo in repos]
    anyone.sh("echo 1 | tee ../one/new ../two/new", *flags, "--apply", cwd=repos[0])
    for edited in repos:
        anyone.write(edited / "new", "edited\n")
        anyone.postern("undo", cwd=repos[1], expect=1)
        assert all((repo / "new").exists() for repo in repos)
        anyone.write(edited / "new", "1\n")
    anyone.postern("undo", cwd=repos[1])
    assert not any((repo / "new").exists() for repo in repos)


def kill(user, repo, call, count, *command):
    """Whether the command got as far as that system call, where it is killed."""
    inject = [
        "strace",
        "-o",
        "/dev/null",
        NO_LEAK_CHECK,
        "-e",
        f"inject=/^{call}:signal=KILL:when={count}",
    ]
    result = user.call(*inject, "postern", *command, cwd=repo, expect=None)
    assert result.returncode in (0, -9), result.stderr
    return result.returncode == -9


@pytest.mark.parametrize(
    ("call", "step"),
    [
        ("renameat", 3),
        *[
            pytest.param(call, 1, marks=pytest.mark.exhaustive)
            for call in ["renameat", "fsync", "mkdirat", "unlinkat", "linkat", "wait4"]
        ],
    ],
)
@pytest.mark.parametrize("command", ["apply", "undo"])
def test_the_next_command_puts_a_kill_right(anyone, command, call, step):
    repo = anyone.repo(FILES)
    before = exact_state(anyone, repo)
    anyone.sh(f"{EVERY_KIND}; git add text gone; git commit -qm Some", cwd=repo)
    anyone.postern("apply", "--commits", cwd=repo)
    after = exact_state(anyone, repo)
    assert after[0] == AFTER
    is_applied, halfway = True, 0
    for count in itertools.count(1, step):
        if is_applied != (command == "undo"):
            anyone.postern(*(["undo"] if is_applied else ["apply", "--commits"]), cwd=repo)
        if not kill(anyone, repo, call, count, command, *["--commits"] * (command == "apply")):
            break
        files = {path: data for path, data in contents(repo).items() if "postern" not in path}
        is_halfway = files not in (before[0], after[0])
        said = anyone.postern("ls").stderr
        is_applied = "applied" in anyone.record()
        assert exact_state(anyone, repo) == (after if is_applied else before), (count, said)
        if is_halfway:
            halfway += 1
            assert ("now rolled back" if command == "apply" else "now finished") in said
    assert halfway > 1 or call != "renameat"


def test_a_kill_leaves_no_lock_of_gits(anyone):
    repo = anyone.repo({"a": LINES})
    anyone.sh("echo more >>a; git commit -qam More", cwd=repo)
    # The real git, stopped at the moment when it has locked the branch.
    git, pipe = shutil.which("git"), anyone.home / "pipe"
    slow_git = f"""#!/bin/sh
        case "$*" in *"postern apply"*)
            mkfifo {pipe}; exec <>{pipe}; printf 'start\nupdate HEAD HEAD\nprepare\n' >{pipe}
            exec {git} update-ref --stdin;;
        esac; exec {git} "$@"
    """
    anyone.write(anyone.home / "slow/git", slow_git, 0o755)
    env = {"PATH": f"{anyone.home}/slow:{anyone.env['PATH']}"}
    apply = anyone.start("postern", "apply", "--commits", cwd=repo, env=env)
    until((repo / ".git/refs/heads/main.lock").exists)
    apply.kill()
    apply.communicate()
    until(lambda: not any((repo / ".git").rglob("*.lock")))
    anyone.postern("apply", "--commits", cwd=repo)
    assert anyone.git(repo, "log", "-1", "--format=%s") == "More"


def test_a_kill_is_put_right_around_later_edits(anyone):
    repo = anyone.repo({"a": LINES, "b": LINES, "c": LINES})
    anyone.sh("sed -i s/1/one/ a b c", cwd=repo)
    assert kill(anyone, repo, "renameat", 3, "apply")
    host(anyone, repo, "git clean -qfd; sed -i s/one/uno/ a; sed -i s/9/nine/ b c")
    assert "conflict with undoing it: a" in anyone.postern("ls").stderr
    assert anyone.postern("ls").stderr == ""
    anyone.postern("undo", "--force", cwd=repo)
    assert {path: text.decode() for path, text in contents(repo).items()} == {
        "a": LINES,
        "a.edited": LINES.replace("1", "uno"),
        "b": LINES.replace("9", "nine"),
        "c": LINES.replace("9", "nine"),
    }


def test_a_run_that_is_killed_in_its_apply_keeps_its_change(anyone):
    repo = anyone.repo(FILES)
    before = exact_state(anyone, repo)
    command = ["run", "--apply", "--", "sh", "-c", "echo new | tee gone text"]
    for count in itertools.count(2):
        assert kill(anyone, repo, "linkat", count, *command)
        if (repo / "gone").read_text() == "new\n":
            break
    assert "now rolled back" in anyone.postern("show").stderr
    assert exact_state(anyone, repo) == before
    anyone.postern("apply", cwd=repo)
    assert anyone.git(repo, "status", "-s") == " M gone\n M text"
