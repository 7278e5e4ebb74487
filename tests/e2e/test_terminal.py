"""The command's streams: on a terminal, and on pipes."""

import os
import signal
import subprocess

import pytest
from support.terminal import Terminal

RUN = ["postern", "run", "--no-repo", "--"]
SHELL = ["bash", "--norc", "--noprofile", "-i"]


def test_its_own_terminal_with_keys_and_resizing(user):
    script = """
        tty; stty size; stty raw -echo; echo raw; head -c 2 | od -An -tx1; stty -raw
        trap 'stty size; exit' WINCH; echo waiting; sleep 60 & wait"""
    with Terminal(user, *RUN, "sh", "-c", script) as terminal:
        terminal.expect("/dev/pts/0\r\n24 80\r\nraw")
        terminal.type("\x03\r")
        terminal.expect("03 0d")
        terminal.expect("waiting")
        terminal.resize(50, 132)
        terminal.expect("50 132")
        terminal.expect("postern: run")
        terminal.process.wait(60)
        assert terminal.modes() == terminal.first_modes
    assert user.record()["limits"]["time"]["state"] == "none"


def test_ctrl_c(user):
    with Terminal(user, *RUN, "sh", "-c", "echo up; exec sleep 60") as terminal:
        terminal.expect("up")
        terminal.type("\x03")
        assert terminal.process.wait(30) == 130
        assert terminal.modes() == terminal.first_modes


def test_job_control_inside(user):
    # One program both speaks and waits, since gVisor drops a stop signal that meets an exec.
    job = """python3 -c 'import time; print(f"u{0}p", flush=True); time.sleep(60)'"""
    with Terminal(user, *RUN, *SHELL) as terminal:
        terminal.expect(r"\$ ")
        terminal.type(job + "\r")
        terminal.expect("u0p")
        terminal.type("\x1a")
        terminal.expect("Stopped")
        terminal.type("bg; kill %1; wait; exit 7\r")
        assert terminal.process.wait(30) == 7


def test_ctrl_z_suspends_postern_and_fg_resumes_it(user):
    with Terminal(user, *SHELL) as terminal:
        terminal.type(" ".join(RUN) + " sh -c 'echo u$?p; read word; echo got $word'\r")
        terminal.expect("u0p")
        terminal.type("\x1a")
        terminal.expect("Stopped")
        terminal.type("fg\r")
        terminal.expect("read word")
        terminal.type("more\n")
        terminal.expect("got more")
        terminal.expect("finished")


def test_a_terminal_with_stdout_piped(user):
    script = "test -t 0; test ! -t 1; test -t 2; echo up >&2; cat"
    with Terminal(user, *RUN, "sh", "-ec", script, stdout=subprocess.PIPE) as terminal:
        terminal.expect("up\r\n")
        assert terminal.modes() == terminal.first_modes
        terminal.type("line\r\x04")
        assert terminal.process.communicate(timeout=60)[0] == "line\n"


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(anyone, env, coloured):
    with Terminal(anyone, *RUN, "true", env=env) as terminal:
        terminal.expect("finished in .*\n")
        assert ("\x1b[" in terminal.seen) == coloured


def test_diff_on_a_terminal_obeys_nothing_in_the_change(anyone):
    anyone.sh(r"printf 'a\033]0;title\007b\n' > new", cwd=anyone.repo())
    with Terminal(anyone, "postern", "diff") as terminal:
        terminal.expect(r"a\\x1b\]0;title\\x07b")


def test_pipes_carry_bytes_unchanged(user):
    data = os.urandom(3 << 20)
    run = user.sh(
        "cat /dev/stdin > /dev/stdout; echo e > /dev/stderr", "-q", input=data, text=False
    )
    assert (run.stdout, run.stderr) == (data, b"e\n")


def test_merged_streams_keep_their_order(anyone):
    script = "for i in $(seq 200); do echo $i; echo $i >&2; done"
    lines = anyone.sh(script, "-q", stderr=subprocess.STDOUT).stdout.split()
    assert lines == [str(i) for i in range(1, 201) for _ in "oe"]


def test_a_reader_that_leaves_gives_sigpipe(anyone):
    pipeline = " ".join(RUN) + " yes | head -1; echo ${PIPESTATUS[0]}"
    assert anyone.call("bash", "-c", pipeline).stdout == "y\n141\n"


def test_an_open_stdin_does_not_hold_the_run(anyone):
    assert anyone.start(*RUN, "true", stdin=subprocess.PIPE).wait(60) == 0


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP"])
def test_signals_reach_the_command(anyone, name):
    script = f"trap 'exit 9' {name}; echo up; while :; do sleep 60 & wait; done"
    run = anyone.start(*RUN, "sh", "-c", script)
    assert run.stdout.readline() == "up\n"
    run.send_signal(signal.Signals["SIG" + name])
    assert run.wait(30) == 9


def test_a_run_under_nohup_outlasts_a_hang_up(anyone):
    script = "trap 'exit 1' HUP; trap 'exit 9' TERM; echo up; while :; do sleep 60 & wait; done"
    run = anyone.start("nohup", *RUN, "sh", "-c", script)
    assert run.stdout.readline() == "up\n"
    run.send_signal(signal.SIGHUP)
    run.send_signal(signal.SIGTERM)
    assert run.wait(30) == 9
