"""What a run's output can do to the user's terminal."""

import os
import subprocess

import pytest
from support.terminal import Terminal
from support.tmux import Tmux

RUN = ["postern", "run", "--no-repo"]
COPY, PASTE, COLOUR = "\x1b]52;c;Y2FuYXJ5\x07", "\x1b]52;c;?\x07", "\x1b[31m"
SENT = f"<{COPY}{PASTE}{COLOUR}>"
PRINT = ["--", "printf", SENT]


def shown(terminal):
    return terminal.expect("<([^<]*)>")[1]


@pytest.mark.parametrize(("flags", "passed"), [([], COLOUR), (["--allow-copy"], COPY + COLOUR)])
def test_a_run_may_copy_if_allowed_and_never_paste(anyone, flags, passed):
    with Terminal(anyone, *RUN, *flags, *PRINT) as terminal:
        assert shown(terminal) == passed


def test_a_pipe_gets_every_byte(anyone):
    with Terminal(anyone, *RUN, *PRINT, stdout=subprocess.PIPE) as terminal:
        assert terminal.process.communicate(timeout=60)[0] == SENT


def test_only_stderr_is_a_terminal(anyone):
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
    master, slave = os.openpty()
    anyone.sh(f"printf '{SENT}' >&2", "-q", stderr=slave, **quiet)
    assert os.read(master, 100).decode() == f"<{COLOUR}>\x1b[0m"
    os.close(master)
    os.close(slave)


def test_stderr_is_a_second_terminal(anyone):
    with Terminal(anyone, "sleep", "60") as second:
        script = f"printf '{SENT}' >&2"
        with Terminal(anyone, *RUN, "--", "sh", "-c", script, stderr=second.slave):
            assert shown(second) == COLOUR


def test_the_users_config_allows_copying_and_a_repositorys_cannot(anyone):
    repo = anyone.repo({".postern.yaml": "terminal: {copy: true}"})
    assert "terminal.copy" in anyone.sh("true", cwd=repo, expect=125).stderr
    anyone.write(anyone.home / ".config/postern/config.yaml", "terminal: {copy: true}")
    with Terminal(anyone, *RUN, *PRINT) as terminal:
        assert shown(terminal) == COPY + COLOUR


@pytest.mark.parametrize(("flags", "passed"), [([], COLOUR), (["--allow-copy"], COPY + COLOUR)])
def test_a_threads_command(anyone, flags, passed):
    thread = anyone.postern("thread", "new", "--no-repo", *flags).stdout.strip()
    with Terminal(anyone, "postern", "thread", "exec", thread, *PRINT) as terminal:
        assert shown(terminal) == passed


def test_the_raw_log(anyone):
    anyone.call(*RUN, *PRINT)
    assert anyone.postern("log", "--raw").stdout == SENT
    with Terminal(anyone, "postern", "log", "--raw") as terminal:
        assert shown(terminal) == COLOUR


def test_the_clipboard_of_tmux(anyone):
    copy = r"printf '\033]52;c;Y2FuYXJ5\007'; echo end$?"
    with Tmux(anyone) as tmux:
        tmux("set", "-g", "set-clipboard", "on")
        for command, copied in [
            ("postern run --no-repo -- sh", ""),
            ("postern run --no-repo --allow-copy -- sh", "canary\n"),
            ("sh", "canary\ncanary\n"),
        ]:
            script = anyone.write(anyone.home / "script", copy)
            tmux.enter(f'clear; {command} -c "$(cat {script})"; echo back{len(copied)}$?')
            tmux.see(f"^end0$(?s:.*)^back{len(copied)}0$")
            assert tmux("list-buffers", "-F", "#{buffer_sample}") == copied


def test_modes_that_a_run_leaves_are_undone(anyone):
    modes = "#{alternate_on}#{mouse_any_flag}#{cursor_flag}"
    with Tmux(anyone) as tmux:
        script = r"printf '\033[?1049;1000h\033[?25lup$?'; read line"
        tmux.enter(f'postern run --no-repo -- sh -c "{script}"')
        tmux.see("up0")
        assert tmux.value(modes) == "110"
        tmux("send-keys", "Enter")
        tmux.see("postern: run")
        assert tmux.value(modes) == "001"
