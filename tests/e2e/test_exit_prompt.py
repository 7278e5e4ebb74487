"""The question at the end of an interactive run that has a change."""

import subprocess
import termios

import pytest
from support.terminal import Terminal
from support.waiting import until

QUESTION = r"\[a\]pply, \[v\]iew, \[p\]ick files, make a \[b\]ranch, or \[K\]eep\? "
EDIT = "echo 1 >one; echo 2 >two; exit 7"


@pytest.fixture
def repo(anyone):
    return anyone.repo({"hello.txt": "hello\n", "sub/file": ""})


def start(user, cwd, *flags, script=EDIT, **options):
    return Terminal(user, "postern", "run", *flags, "--", "sh", "-c", script, cwd=cwd, **options)


def finish(user, terminal, repo, status=7):
    """The files that have arrived."""
    assert terminal.process.wait(60) == status
    assert terminal.modes() == terminal.first_modes
    return user.git(repo, "ls-files", "--others").split()


@pytest.mark.parametrize(
    ("keys", "applied"),
    [
        ("a\r", ["one", "two"]),
        ("apple\x7fy\r", ["one", "two"]),
        ("\r", []),
        ("k\r", []),
        ("a\x03", []),
        ("a\x04", []),
        ("what\r\r", []),
        ("p\r1-2\r", ["one", "two"]),
        ("p\r1 3\r\r", []),
        ("p\r,\r\r", []),
    ],
)
def test_answers(anyone, repo, keys, applied):
    with start(anyone, repo) as terminal:
        terminal.expect(QUESTION)
        terminal.type(keys)
        assert finish(anyone, terminal, repo) == applied


def test_viewing_and_then_picking_from_a_subdirectory(anyone, repo):
    with start(anyone, repo / "sub") as terminal:
        terminal.expect(QUESTION)
        terminal.type("v\r")
        terminal.expect(rf"(?s)\+\+\+ b/sub/two.*{QUESTION}")
        terminal.type("p\r")
        terminal.expect(r"(?s)2  added +sub/two.*Files to apply")
        terminal.type("2\r")
        assert finish(anyone, terminal, repo) == ["sub/two"]


@pytest.mark.parametrize("name", ["work", ""])
def test_making_a_branch(anyone, repo, name):
    with start(anyone, repo) as terminal:
        terminal.expect(QUESTION)
        terminal.type(f"b\r{name}\r")
        assert finish(anyone, terminal, repo) == []
    assert anyone.git(repo, "show", f"{name or 'postern/' + anyone.record()['id']}:two") == "2"


def test_a_signal_keeps_the_change_and_the_exit_code(anyone, repo):
    with start(anyone, repo) as terminal:
        terminal.expect(QUESTION)
        terminal.process.terminate()
        assert finish(anyone, terminal, repo) == []


def test_a_refused_change_is_not_offered_for_apply(anyone, repo):
    with start(
        anyone, repo, script="mkdir -p .github/workflows; touch .github/workflows/a.yml"
    ) as terminal:
        terminal.expect(r"refused the change: \[v\]iew or \[K\]eep\? ")
        terminal.type("a\r")
        terminal.expect(r"a\r\npostern: the gate refused the change: ")
        terminal.type("\r")
        assert finish(anyone, terminal, repo, 123) == []


def test_typeahead_and_replies_are_no_answer(anyone, repo):
    with start(anyone, repo, script=f"stty -echo; echo up; read line; {EDIT}") as terminal:
        terminal.expect("up\r\n")
        # With its output stopped, Postern cannot get as far as the question.
        termios.tcflow(terminal.slave, termios.TCOOFF)
        terminal.type("\r")
        until(lambda: anyone.record()["status"] == "finished")
        terminal.type("a\r")
        termios.tcflow(terminal.slave, termios.TCOON)
        terminal.expect(QUESTION)
        terminal.type("\x1b]11;a\a\x1b[a\x1b[M aa\r")
        assert finish(anyone, terminal, repo) == []


@pytest.mark.parametrize(
    ("flags", "script", "options"),
    [
        (["--quiet"], EDIT, {}),
        (["--apply"], EDIT, {}),
        (["--commits"], EDIT, {}),
        (["--branch=work"], EDIT, {}),
        ([], "exit 7", {}),
        ([], EDIT, {"stdout": subprocess.DEVNULL}),
        ([], EDIT, {"stderr": subprocess.DEVNULL}),
    ],
)
def test_when_nothing_is_asked(anyone, repo, flags, script, options):
    with start(anyone, repo, *flags, script=script, **options) as terminal:
        assert finish(anyone, terminal, repo) == []


def test_nothing_is_asked_about_a_change_that_is_applied_already(anyone, repo):
    with start(anyone, repo, script="echo 1 >one; echo up; read line; exit 7") as terminal:
        terminal.expect("up")
        anyone.postern("apply", cwd=repo)
        terminal.type("\r")
        assert finish(anyone, terminal, repo) == ["one"]


def test_picking_a_renamed_file_moves_it(anyone, repo):
    with start(anyone, repo, script="mv hello.txt moved; echo 1 >one; exit 7") as terminal:
        terminal.expect(QUESTION)
        terminal.type("p\r")
        terminal.expect(r"(?s)1  renamed +moved.*Files to apply")
        terminal.type("1\r")
        assert finish(anyone, terminal, repo) == ["moved"]
    assert not (repo / "hello.txt").exists()
