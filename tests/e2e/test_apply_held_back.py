"""Apply does not destroy work that is in none of the user's commits."""

import textwrap

import pytest
from support.edits import FILES, LINES, host
from support.terminal import Terminal
from support.trees import contents

DRAFT = "the first line of a draft\nand teh second\nand the last one\n"
MINE = "sed -i 's/5/five is my own line/; s/9/nine is mine too/' text"
EDITED = LINES.replace("5", "five is my own line").replace("9", "nine is mine too")


def dirty_repo(user, name="project"):
    repo = user.repo(FILES, name)
    user.write(repo / "draft", DRAFT)
    user.write(repo / "blob", b"\0mine")
    host(user, repo, f"{MINE}; rm gone")
    return repo


def held(user):
    return {item["path"]: item["reason"] for item in user.record().get("held_back", [])}


# What the run does; what is held back; the files that differ afterwards.
CASES = {
    "append": ("echo more >>draft", {}, {"draft": DRAFT + "more\n"}),
    "fix a draft": ("sed -i s/teh/the/ draft", {}, {"draft": DRAFT.replace("teh", "the")}),
    "fix an edit": ("sed -i s/own/OWN/ text", {}, {"text": EDITED.replace("own", "OWN")}),
    "reformat": ("sed -i 's/^/  /' text", {}, {"text": textwrap.indent(EDITED, "  ")}),
    "move a line": (
        "sed -i '5{h;d};8G' text",
        {},
        {"text": "1\n2\n3\n4\n6\n7\n8\nfive is my own line\nnine is mine too\n"},
    ),
    "rename": ("mv blob moved", {}, {"blob": None, "moved": "\0mine"}),
    "rename and edit": ("mv draft new; echo x >>new", {}, {"draft": None, "new": DRAFT + "x\n"}),
    "rename and start anew": ("mv draft old; echo x >draft", {}, {"draft": "x\n", "old": DRAFT}),
    "delete what is committed": ("rm data", {}, {"data": None}),
    "write what the user deleted": ("echo new >gone", {}, {"gone": "new\n"}),
    "clean": ("git clean -qf", {"draft": "deletion", "blob": "deletion"}, {}),
    "delete an edited file": ("rm text", {"text": "deletion"}, {}),
    "checkout": ("git checkout -q .", {"text": "revert", "gone": "revert"}, {}),
    "checkout and edit": (
        "git checkout -q text; sed -i s/1/one/ text",
        {"text": "revert"},
        {"text": EDITED.replace("1", "one")},
    ),
    "checkout and rename": (
        "git checkout -q text; git mv text moved; seq 3 | cat - moved >x; mv x moved",
        {"text": "deletion"},
        {"moved": "1\n2\n3\n" + LINES},
    ),
    "checkout and edit the same line": (
        "git checkout -q text; sed -i s/5/cinq/ text",
        {"text": "overwrite"},
        {},
    ),
    "edit one line and drop another": (
        "sed -i 's/own/very own/; s/nine.*/9/' text",
        {"text": "overwrite"},
        {},
    ),
    "overwrite": ("echo other >draft", {"draft": "overwrite"}, {}),
    "binary": ("printf 2 >>blob", {"blob": "overwrite"}, {}),
    "directory in its place": (
        "rm draft; mkdir draft; echo 1 >draft/x",
        {"draft": "deletion", "draft/x": "overwrite"},
        {},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_only_the_runs_own_work_is_applied(anyone, case):
    script, reasons, changes = CASES[case]
    repo = dirty_repo(anyone)
    changes = {"own": "own\n"} | changes
    expected = contents(repo) | {path: text and text.encode() for path, text in changes.items()}
    is_partial = "overwrite" in reasons.values()
    result = anyone.sh(f"{script}; echo own >own", "--apply", cwd=repo, expect=125 * is_partial)
    assert held(anyone) == reasons
    assert contents(repo) == {path: data for path, data in expected.items() if data}
    assert ("held back" in result.stderr) == ("--force" in result.stderr) == bool(reasons)
    assert ("applied" in anyone.record()) != is_partial
    if not reasons:
        return

    said = anyone.postern("apply", cwd=repo, expect=int(is_partial)).stderr
    assert all(path in said for path in reasons)
    anyone.postern("apply", "--force", cwd=repo)
    assert held(anyone) == {}
    twin = dirty_repo(anyone, "twin")
    host(anyone, twin, f"{script}; echo own >own")
    assert contents(repo) == contents(twin)


def test_a_renamed_file_keeps_the_edits_that_the_run_dropped(anyone):
    repo = anyone.repo(FILES)
    host(anyone, repo, "sed -i s/5/V/ text")
    anyone.sh("git checkout -q text; git mv text moved", "--apply", cwd=repo)
    assert held(anyone) == {"moved": "revert"}
    assert (repo / "moved").read_text() == LINES.replace("5", "V")
    assert not (repo / "text").exists()


def test_a_move_is_a_deletion_if_the_new_name_is_left_out(anyone):
    repo = dirty_repo(anyone)
    anyone.sh("mv draft first; mv blob second", cwd=repo)
    anyone.postern("apply", "--", "draft", cwd=repo)
    assert held(anyone) == {"draft": "deletion"}
    anyone.write(repo / "second", "in the way\n")
    anyone.postern("apply", "--markers", cwd=repo, expect=1)
    assert held(anyone) == {"blob": "deletion"}
    assert sorted(contents(repo).keys() & {"draft", "first", "blob"}) == ["blob", "first"]


def test_force_takes_the_paths_that_are_named(anyone):
    repo = dirty_repo(anyone)
    anyone.sh("rm draft blob", "--apply", cwd=repo)
    anyone.postern("apply", "--force", "--", "blob", cwd=repo)
    assert held(anyone) == {"draft": "deletion"}
    assert contents(repo).keys() & {"draft", "blob"} == {"draft"}


def test_what_was_committed_since_is_not_held_back(anyone):
    repo = dirty_repo(anyone)
    anyone.sh("rm draft blob", cwd=repo)
    host(anyone, repo, "git add draft; git commit -qm Draft")
    anyone.postern("apply", cwd=repo)
    assert contents(repo).keys() & {"draft", "blob"} == {"blob"}


def test_a_repository_with_no_commit_is_all_uncommitted(anyone):
    repo = anyone.write(anyone.home / "new/draft", DRAFT).parent
    anyone.git(repo, "init", "-q")
    anyone.sh("rm draft; echo 1 >own", "--apply", cwd=repo)
    assert sorted(contents(repo)) == ["draft", "own"]


@pytest.mark.parametrize(("answer", "stays"), [("y", False), ("", True), ("no", True)])
def test_a_person_at_a_terminal_is_asked(anyone, answer, stays):
    repo = dirty_repo(anyone)
    command = ["postern", "run", "--apply", "--", "sh", "-c", "rm draft; echo 1 >own"]
    with Terminal(anyone, *command, cwd=repo) as terminal:
        terminal.expect(r"(?s)the deletion of draft.*\[y/N\] ")
        terminal.type(f"{answer}\n")
        terminal.expect("git status")
        assert terminal.process.wait(30) == 0
    assert ((repo / "draft").exists(), (repo / "own").exists()) == (stays, True)


def test_what_is_held_back_in_one_repository_does_not_stop_the_next(anyone):
    first, second = dirty_repo(anyone), anyone.repo(name="second")
    flags = [f"--repo={first}", f"--repo={second}", "--apply"]
    anyone.sh("echo other >draft; touch ../second/new", *flags, cwd=first, expect=125)
    assert ((first / "draft").read_text(), (second / "new").exists()) == (DRAFT, True)


def test_a_run_may_resolve_the_users_merge_conflict(anyone):
    repo = anyone.repo(FILES)
    script = """git switch -qc other; echo theirs >text; git commit -qam Theirs; git switch -q main
        echo ours >text; git commit -qam Ours; git merge other || true"""
    host(anyone, repo, script)
    anyone.sh("git show HEAD:text >text", "--apply", cwd=repo)
    assert ((repo / "text").read_text(), held(anyone)) == ("ours\n", {})


@pytest.mark.parametrize(
    ("first", "second", "stays"),
    [
        ("git worktree add -q one; echo a >one/a", "git worktree add -q two; echo b >two/b", True),
        (
            "git switch -qc one; echo a >a; git add a; git commit -qm A",
            "git switch -q main; touch b",
            True,
        ),
        ("echo a >a", "git stash -qu", True),
        ("echo a >a", "rm a; touch b", False),
    ],
)
def test_a_second_apply_keeps_what_a_thread_has_only_set_aside(anyone, first, second, stays):
    repo = anyone.repo(FILES)
    thread = anyone.postern("thread", "new", cwd=repo).stdout.strip()
    for script in [first, second]:
        anyone.postern("thread", "exec", thread, "--", "sh", "-ec", script)
        said = anyone.postern("apply", thread, cwd=repo).stderr
    anyone.postern("thread", "stop", thread)
    assert (repo / "a").exists() == ("the deletion of a" in said) == ("more work" in said) == stays
