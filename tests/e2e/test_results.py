"""All of a run's work is kept, wherever the run left it, and the summary says how to get it."""

import os
import shlex

import pytest
from support.trees import changed, contents, last_change

OWN = "echo own >own"
SIDE = "git switch -qc side/one; echo 1 >new; git add new; git commit -qm Side; git switch -q main"
DETACHED = "git switch -qd; echo 1 >new; git add new; git commit -qm Lost"


def listed(user, key="kept", field="kind"):
    return [(item[field], item["name"]) for item in user.record().get(key, [])]


def follow(user, repo, summary, word, *more):
    """Runs the command with this word that a summary suggests."""
    (line,) = [line for line in summary.splitlines() if word in line and "postern" in line]
    command = shlex.split(line[line.index("postern") :])
    return user.call(*[more[0] if part == "DEST" else part for part in command], cwd=repo)


# How a run leaves the file "new" somewhere, and what that result is called.
RESULTS = {
    "branch": (SIDE, ("branch", "side/one")),
    "packed branch": (f"{SIDE}; git gc -q", ("branch", "side/one")),
    "stash": ("echo 1 >new; git add new; git stash -q", ("stash", "stash@{0}")),
    "stash of untracked files": ("echo 1 >new; git stash -qu", ("stash", "stash@{0}")),
    "tag": (f"{DETACHED}; git tag -am Tag v1; git switch -q main", ("tag", "v1")),
    "detached": (f"{DETACHED}; git switch -q main", ("detached", None)),
    "worktree inside": ("git worktree add -q wt; echo 1 >wt/new", ("worktree", "wt")),
    "worktree outside": ("git worktree add -q /tmp/wt; echo 1 >/tmp/wt/new", ("worktree", "wt")),
    "commit in a detached worktree": (
        "git worktree add -qd /tmp/wt; (cd /tmp/wt; echo 1 >new; git add .; git commit -qm New)",
        ("worktree", "wt"),
    ),
}


@pytest.mark.parametrize("where", RESULTS)
def test_a_result_beside_the_change_is_kept_and_can_be_applied(anyone, where):
    script, (kind, name) = RESULTS[where]
    repo = anyone.repo()
    anyone.write(repo / "hello.txt", "my edit\n")
    summary = anyone.sh(f"{script}; {OWN}", "--quiet", "--apply", cwd=repo).stderr
    assert last_change(anyone) == ["A own"]
    ((kept_kind, kept_name),) = listed(anyone)
    assert (kept_kind, kept_name) == (kind, name or kept_name)
    assert anyone.record()["left_behind"] == 1
    follow(anyone, repo, summary, "--ref")
    assert contents(repo) == {"hello.txt": b"my edit\n", "own": b"own\n", "new": b"1\n"}


@pytest.mark.parametrize("where", RESULTS)
def test_one_branch_or_worktree_with_all_the_work_is_the_change(user, where):
    script, (kind, name) = RESULTS[where]
    repo = user.repo()
    user.write(repo / "hello.txt", "my edit\n")
    summary = user.sh(script, "--apply", cwd=repo).stderr
    is_change = kind in ("branch", "worktree")
    assert user.record().get("change_of") == ({"kind": kind, "name": name} if is_change else None)
    assert contents(repo) == {"hello.txt": b"my edit\n"} | ({"new": b"1\n"} if is_change else {})
    assert "nothing" not in summary


NO_RESULT = {
    "merged": f"{SIDE}; git merge -q --no-ff -m Merge side/one",
    "moved since it was packed": f"{SIDE}; git gc -q; git branch -f side/one main",
    "popped": "echo 1 >new; git stash -qu; git stash pop -q",
    "a stash of the user's work": "git stash -qu",
    "an untouched worktree": "git worktree add -q /tmp/wt; git worktree add -q --no-checkout in",
    "a look at an old commit": "git switch -qd; git switch -q main",
}


@pytest.mark.parametrize("kind", NO_RESULT)
def test_what_holds_no_work_is_not_listed(anyone, kind):
    repo = anyone.repo()
    anyone.write(repo / "draft", "mine\n")
    assert anyone.sh(NO_RESULT[kind], "--quiet", "--apply", cwd=repo).stderr == ""
    assert listed(anyone) == []
    assert contents(repo)["draft"] == b"mine\n"


def test_two_branches_are_both_kept_and_neither_is_the_change(anyone):
    repo = anyone.repo()
    second = SIDE.replace("side/one", "two").replace("new", "other")
    said = anyone.sh(f"{SIDE}; {second}", "--apply", cwd=repo).stderr
    assert "no file that git tracks" in said
    assert listed(anyone) == [("branch", "side/one"), ("branch", "two")]
    assert "side/one, two" in anyone.postern("apply", "--ref", "three", cwd=repo, expect=2).stderr
    anyone.postern("apply", "--ref", "two", "--branch", "out", cwd=repo)
    assert anyone.git(repo, "log", "--format=%s", "--name-only", "main..out") == "Side\n\nother"


def test_a_kept_result_meets_the_gate_with_the_runs_secrets(anyone):
    repo = anyone.repo()
    value = "correct-horse-battery"
    leak = SIDE.replace("echo 1", "echo $DB_PASSWORD")
    script = f"{leak}; git branch $DB_PASSWORD side/one; {OWN}"
    anyone.sh(script, "--env", "DB_PASSWORD", "--apply", cwd=repo, env={"DB_PASSWORD": value})
    assert value not in anyone.postern("show", "--json").stdout
    assert "gate_secret" in anyone.postern("apply", "--ref", "side/one", cwd=repo, expect=1).stderr
    assert "new" not in contents(repo)


def test_a_stash_on_the_runs_own_commit_applies_after_the_change(anyone):
    repo = anyone.repo()
    script = "echo 1 >>hello.txt; git commit -qam One; echo 2 >>hello.txt; git stash -q"
    anyone.sh(script, "--apply", cwd=repo)
    anyone.postern("apply", "--ref", "stash@{0}", cwd=repo)
    assert contents(repo) == {"hello.txt": b"hello\n1\n2\n"}


CONFLICT = """git switch -qc side; echo 1 >hello.txt; git commit -qam One
    echo 2 >later; git add .; git commit -qm Two
    git switch -q main; echo 3 >hello.txt; git commit -qam Three"""
HALFWAY = {
    "rebase": "git rebase main side",
    "merge": "git merge side",
    "cherry-pick": "git cherry-pick side~",
    "merge ": "git switch -q side; echo 4 >hello.txt; git stash; git switch main; git stash pop",
}


@pytest.mark.parametrize("operation", HALFWAY)
def test_an_operation_left_halfway_is_not_applied(anyone, operation):
    repo = anyone.repo()
    script = f"{CONFLICT}; {HALFWAY[operation]} || true"
    said = anyone.sh(script, "--apply", cwd=repo, expect=123).stderr
    assert f"halfway through a git {operation.strip()}" in said
    assert contents(repo) == {"hello.txt": b"hello\n"}
    ref = [] if operation == "merge" else ["--ref", "side"]
    anyone.postern("apply", "--force", *ref, "--branch", "out", cwd=repo)
    assert {"One", "Two"} < set(anyone.git(repo, "log", "--format=%s", "out").splitlines())


def test_ignored_files_are_kept_and_caches_are_named(user):
    repo = user.repo({".gitignore": "build/\n*.log\nnode_modules/\ntarget/\n", "src/a": "a\n"})
    script = """mkdir -p src/build node_modules/x target; echo code >src/build/steps.py
        echo 1 >out.log; touch node_modules/x/y target/CACHEDIR.TAG"""
    summary = user.sh(script, "--apply", cwd=repo).stderr
    assert "nothing" not in summary
    assert sorted(listed(user)) == [("ignored", "out.log"), ("ignored", "src/build")]
    assert listed(user, "not_kept", "reason") == [("cache", "node_modules"), ("cache", "target")]
    follow(user, repo, summary, "src/build", "got")
    assert (repo / "got/steps.py").read_text() == "code\n"
    assert "out.log" not in user.sh("ls", cwd=repo).stdout


def test_too_many_ignored_files_do_not_crowd_out_the_rest(anyone):
    repo = anyone.repo({".gitignore": "a/\nz\n"})
    said = anyone.sh("mkdir a; (cd a; seq 10001 | xargs touch); echo 1 >z", cwd=repo).stderr
    assert listed(anyone) == [("ignored", "z")]
    assert "a: past the limit" in said


def test_a_link_among_kept_files_is_not_followed(user):
    canary = user.write(user.home / "canary/secret", "canary\n")
    repo = user.repo({".gitignore": "out*\n"})
    user.sh(f"mkdir out; ln -s {canary.parent} out/dir; ln -s {canary} out2", cwd=repo)
    files = user.state / "runs" / user.record()["id"] / "files"
    assert contents(files) == {"out/dir": str(canary.parent), "out2": str(canary)}
    assert os.stat(canary).st_nlink == 1


def test_an_edit_to_an_included_file_is_kept_and_not_applied(user):
    repo = user.repo({".gitignore": "local/\n"})
    user.write(repo / "local/a", "a\n")
    user.write(repo / "local/b", "b\n")
    user.sh("cat local/a", "--include", "local", cwd=repo)
    assert listed(user) == []
    user.sh("echo 1 >>local/a", "--include", "local", "--apply", cwd=repo)
    user.postern("export", "last", "local", "../got", cwd=repo)
    assert contents(user.home / "got") == {"a": b"a\n1\n"}
    assert contents(repo)["local/a"] == b"a\n"


def test_a_huge_file_is_refused_by_its_size_and_the_rest_is_kept(user):
    repo = user.repo()
    said = user.sh(f"{OWN}; truncate -s 1T disk.img", "--apply", cwd=repo, expect=123).stderr
    assert "diff_too_large  disk.img" in said
    assert listed(user) == [("large", "disk.img")]
    user.postern("apply", "--force", cwd=repo)
    assert sorted(contents(repo)) == ["hello.txt", "own"]


def test_files_that_are_too_large_together_are_left_out_unread(anyone):
    repo = anyone.repo()
    script = "for i in $(seq 99); do truncate -s 251M big$i; done; truncate -s 250M fits"
    anyone.sh(script, cwd=repo, expect=123)
    assert last_change(anyone) == ["A fits"]
    assert len(listed(anyone)) == 99


@pytest.mark.parametrize(
    ("rule", "text", "is_exact"),
    [
        ("text=auto", r"a\r\n", False),
        ("text eol=crlf", r"a\r\n", True),
        ("text=auto", r"a\n", True),
    ],
)
def test_a_file_that_git_would_convert_is_reported(anyone, rule, text, is_exact):
    repo = anyone.repo({".gitattributes": f"*.csv {rule}\n"})
    anyone.sh(f"printf '{text}' >t.csv", "--apply", cwd=repo, expect=0 if is_exact else 123)
    if not is_exact:
        assert "t.csv" not in contents(repo)
        anyone.postern("export", "last", "t.csv", ".", cwd=repo)
    assert contents(repo)["t.csv"] == text.encode().decode("unicode_escape").encode()


def test_a_file_that_the_run_stops_tracking_stays_on_disk(anyone):
    repo = anyone.repo({"data.db": "precious\n"})
    script = "echo data.db >.gitignore; git rm -q --cached data.db; git add .; git commit -qm Drop"
    assert changed(anyone, repo, script, "--apply") == ["A .gitignore"]
    assert contents(repo)["data.db"] == b"precious\n"
    anyone.postern("apply", "--branch", "out", cwd=repo)
    assert anyone.git(repo, "log", "--format=%s", "main..out") == "Drop"
    assert anyone.git(repo, "ls-tree", "--name-only", "out") == ".gitignore"


@pytest.mark.parametrize(("script", "is_said"), [("git add draft", True), ("git status", False)])
def test_a_run_that_only_stages_did_not_change_nothing(anyone, script, is_said):
    repo = anyone.repo()
    anyone.write(repo / "draft", "mine\n")
    said = anyone.sh(f"touch hello.txt; {script}", cwd=repo).stderr
    assert ("the index" in said, "nothing" in said) == (is_said, not is_said)
    for command in ["apply", "publish"]:
        assert ("nothing" in anyone.postern(command, cwd=repo).stderr) != is_said


def test_a_worktree_that_git_add_took_for_a_submodule_is_left_out(anyone):
    repo = anyone.repo()
    script = f"git worktree add -q wt; {OWN}; git add -A; git commit -qm Own"
    assert changed(anyone, repo, script, "--branch", "out") == ["A own"]
    assert "Own" in anyone.git(repo, "log", "-1", "out")


def test_the_name_of_a_result_stays_text_in_the_terminal(anyone):
    repo = anyone.repo({".gitignore": "*.log\n"})
    said = anyone.sh(r"""touch "$(printf 'a\033[2J\nb').log" ./-f.log""", cwd=repo).stderr
    assert "\033" not in said
    assert len([line for line in said.splitlines() if "export" in line and "DEST" in line]) == 2
    follow(anyone, repo, said, "-f.log", "got")


def test_a_refused_run_with_no_change_has_an_empty_diff(anyone):
    repo = anyone.repo()
    said = anyone.sh("truncate -s 1T disk.img", cwd=repo, expect=123).stderr
    assert ("postern export" in said, "postern diff" in said) == (True, False)
    assert anyone.postern("diff", cwd=repo).stdout == ""
    assert "has no change" in anyone.postern("apply", "--force", cwd=repo, expect=1).stderr


@pytest.mark.exhaustive
def test_a_huge_file_in_a_commit_is_left_out_of_it(anyone):
    repo = anyone.repo()
    script = f"{OWN}; truncate -s 257M disk.img; git add -A; git commit -qm Both"
    assert "diff_too_large  disk.img" in anyone.sh(script, cwd=repo, expect=123).stderr
    anyone.postern("apply", "--force", "--branch", "out", cwd=repo)
    assert anyone.git(repo, "ls-tree", "--name-only", "out").split() == ["hello.txt", "own"]
    assert "Both" in anyone.git(repo, "log", "-1", "out")


def test_a_new_tag_on_a_delivered_commit_is_named(anyone):
    repo = anyone.repo()
    said = anyone.sh(f"{OWN}; git add own; git commit -qm Own; git tag v1", cwd=repo).stderr
    assert "v1: a tag" in said
