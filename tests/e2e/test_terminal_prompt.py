"""Notices during an interactive run, and the prompt that the escape key opens."""

import re
import signal

import pytest
from support import model
from support.agents import install_claude
from support.terminal import Terminal
from support.tmux import Tmux
from support.upstream import Response, Upstream
from support.waiting import next_request, until

HOST = "deploy.test"
ESCAPE = "\x1d"
PROMPT = "postern> "
RUN = ["postern", "run", "--no-repo"]
# Prints each byte that it is sent, in hexadecimal.
ECHO = """
import os, tty
tty.setraw(0)
os.write(1, b"ready")
while True:
    os.write(1, b"(%s)" % os.read(0, 1).hex().encode())"""


@pytest.fixture
def api():
    with Upstream(lambda _: Response(body="done\n")) as upstream:
        yield upstream


def shell(user, script, *flags):
    return Terminal(user, *RUN, *flags, "--", "sh", "-c", script)


def answer(terminal, *exchanges):
    for question, keys in exchanges:
        terminal.expect(question)
        terminal.type(keys)


def received(terminal):
    """What ECHO has been sent. The mark shows that no more is on its way."""
    terminal.type("!")
    terminal.expect(r"\(21\)")
    return bytes.fromhex("".join(re.findall(r"\((\w\w)\)", terminal.seen))).decode()[:-1]


def test_a_blocked_host_rings_once_and_the_title_comes_back(anyone):
    script = f"""curl -s https://{HOST}; curl -s https://{HOST}/again; read line
        printf '\\033]2;own\\007'; curl -s https://other.test; read line"""
    with shell(anyone, script) as terminal:
        terminal.expect(rf"\a\x1b\[22;2t\x1b]2;postern: blocked {HOST} \(Ctrl-]\)\x1b\\\x1b]9;")
        terminal.type("\r")
        terminal.expect(f"own\a\x1b]2;postern: blocked {HOST}")
        terminal.expect("]9;postern: blocked other.test")
        terminal.type("\r")
        terminal.expect(r"\x1b\[23;2t\x1b]2;own\a")
        assert terminal.seen.count("]9;") == 2


def test_many_blocked_hosts_ring_seldom(anyone):
    with shell(anyone, "for i in $(seq 20); do getent hosts h$i.test; done; read line") as terminal:
        terminal.expect("]9;postern: blocked h20.test")
        assert terminal.seen.count("]9;") < 10


def test_a_notice_does_not_land_inside_a_sequence(anyone):
    script = rf"printf 'a\033[3'; getent hosts {HOST}; read line; printf '1mb'"
    with shell(anyone, f"stty -echo; {script}") as terminal:
        terminal.expect("]9;postern: blocked")
        terminal.type("\r")
        terminal.expect(r"\x1b\[31mb")


@pytest.mark.parametrize(("key", "is_saved"), [("y", False), ("s", True)])
def test_allowing_a_blocked_host(anyone, api, key, is_saved):
    script = f"curl -s https://{HOST}; read line; curl -s https://{HOST}"
    with shell(anyone, script, *api.flags(HOST)) as terminal:
        answer(
            terminal,
            ("]9;postern: blocked", ESCAPE),
            (f"(?s)1  blocked  {HOST}.*{PROMPT}", "1\r"),
            (f"(?s)Allow {HOST}\\?.*nothing: ", f"{key}\r"),
            ("Press Enter", "\r"),
            (f"(?s)No host waits.*{PROMPT}", "\r"),
            (r"\x1b8", "\r"),
        )
        terminal.expect("done")
    config = anyone.home / ".config/postern/config.yaml"
    assert (config.exists() and HOST in config.read_text()) == is_saved


@pytest.mark.parametrize(("key", "result"), [("y", "done"), ("n", "was denied")])
def test_deciding_an_approval_whose_text_stays_text(anyone, api, key, result):
    script = rf"""printf 'a\033[2Jb' | curl -s --data-binary @- https://{HOST}; read line"""
    with shell(anyone, script, "--ask", HOST, *api.flags(HOST)) as terminal:
        answer(
            terminal,
            ("]9;postern: an approval waits", ESCAPE),
            (f"(?s)1  waits    POST https://{HOST}.*{PROMPT}", "1\r"),
            (r"(?s)\| a\\x1b\[2Jb.*nothing: ", f"{key}\r"),
            ("Press Enter", "\r"),
            (PROMPT, "\r"),
        )
        terminal.expect(result)
        assert "the run waits" not in terminal.seen


def test_a_threads_command_is_told_too(anyone, api):
    flags = ["--no-repo", "--ask", HOST, *api.flags(HOST)]
    thread = anyone.postern("thread", "new", *flags).stdout.strip()
    script = f"getent hosts other.test; read line; curl -s https://{HOST}"
    with Terminal(anyone, "postern", "thread", "exec", thread, "sh", "-c", script) as terminal:
        answer(
            terminal,
            ("]9;postern: blocked other.test", "\r"),
            ("]9;postern: an approval waits", ESCAPE),
            (f"(?s)1  waits.*2  blocked  other.test.*{PROMPT}", "1\r"),
            ("nothing: ", "y\r"),
        )
        terminal.expect("done")


def test_viewing_the_diff(anyone):
    script = r"(printf 'a\033[2Jb\n'; seq 100) >new; echo up; read line"
    with Terminal(anyone, "postern", "run", "sh", "-c", script, cwd=anyone.repo()) as terminal:
        answer(
            terminal,
            ("up", ESCAPE),
            (PROMPT, "d\r"),
            (r"(?s)\+a\\x1b\[2Jb.*Enter for more", "\r"),
            (r"(?s)\+20.*Enter for more", "q\r"),
            ("Press Enter", "\r"),
        )
        terminal.expect(PROMPT)
        assert "+99" not in terminal.seen


def test_syncing(anyone):
    repo = anyone.repo()
    script = "echo up; read line; cat hello.txt"
    with Terminal(anyone, "postern", "run", "sh", "-c", script, cwd=repo) as terminal:
        answer(terminal, ("up", ESCAPE))
        anyone.write(repo / "hello.txt", "edited outside\n")
        answer(terminal, (PROMPT, "s\r"), ("Press Enter", "\r"), (PROMPT, "\r"), (r"\x1b8", "\r"))
        terminal.expect("edited outside")


def test_a_live_change_that_waits_is_announced_and_listed(anyone):
    script = "mkdir -p .github/workflows; touch .github/workflows/a.yml; read line"
    command = ["postern", "run", "--live", "sh", "-c", script]
    with Terminal(anyone, *command, cwd=anyone.repo()) as terminal:
        answer(terminal, ("]9;postern: ", ESCAPE))
        terminal.expect(f"(?s)note .*workflows/a.yml.*{PROMPT}")


def test_a_run_that_stops_itself_waits_for_the_prompt_to_close(anyone, api):
    script = f"curl -s https://{HOST}; getent hosts after.test; kill -STOP $$; echo woken"
    command = [*RUN, "--ask", HOST, *api.flags(HOST), "sh", "-c", f"'{script}'"]
    with Terminal(anyone, "bash", "--norc", "-i") as terminal:
        answer(terminal, ("", " ".join(command) + "\r"), ("an approval waits", ESCAPE))
        terminal.expect(PROMPT)
        anyone.postern("approve", next_request(anyone)["id"])
        until(lambda: "after.test" in anyone.postern("log", "--network").stdout)
        answer(terminal, ("", "d\r"), ("Press Enter", "\r"), (PROMPT, "\r"))
        answer(terminal, (r"(?s)\x1b8.*Stopped", "fg\r"))
        terminal.expect(r"woken\r\n")


@pytest.mark.parametrize("key", [ESCAPE, "\x1b[93;5u", "\x1b[27;5;93~"])
def test_the_run_gets_no_key_but_a_second_escape_key(anyone, key):
    with Terminal(anyone, *RUN, "python3", "-c", ECHO) as terminal:
        answer(
            terminal,
            ("ready", f"a{key}early"),
            (PROMPT, "secret\r"),
            (PROMPT, "\x03"),
            (r"\x1b8", f"b{key}{key}c{key}"),
            (PROMPT, key),
        )
        terminal.expect(r"\x1b8")
        assert received(terminal) == f"ab{key}c{key}"


def test_a_paste_does_not_open_the_prompt(anyone):
    pasted = f"\x1b[200~{ESCAPE}1\ry\r\x1b[201~\x1b"
    with Terminal(anyone, *RUN, "python3", "-c", ECHO) as terminal:
        answer(terminal, ("ready", pasted))
        terminal.expect(r"\(7e\)\(1b\)")
        assert PROMPT not in terminal.seen


@pytest.mark.parametrize(("name", "key"), [("ctrl-q", "\x11"), ("none", "")])
def test_another_escape_key(anyone, name, key):
    anyone.write(anyone.home / ".config/postern/config.yaml", f"terminal: {{escape_key: {name}}}")
    with Terminal(anyone, *RUN, "python3", "-c", ECHO) as terminal:
        answer(terminal, ("ready", ESCAPE))
        assert received(terminal) == ESCAPE
        if key:
            terminal.type(key)
            terminal.expect("Ctrl-Q goes back")


def test_replies_and_typeahead_are_no_answer(anyone, api):
    replies = "\x1b[?1;1$y\x1b[1;1R\x1b]11;rgb:1/1/1\a\x1bP>|y\x1b\\\x1b[I\x1b[M yy\x1b[<0;1;1M"
    with shell(anyone, f"curl -s https://{HOST}", "--ask", HOST, *api.flags(HOST)) as terminal:
        answer(
            terminal,
            ("an approval waits", f"{ESCAPE}1\ry\r"),
            (PROMPT, f"{replies}1\r"),
            # The end of this reply comes only after the question.
            (r"Approve \S+\?", "\r\x1b[?1;1$"),
            (PROMPT, "y1\r"),
            ("nothing: ", f"{replies}\x1b[200~y\r\x1b[201~\r"),
        )
        terminal.expect(f"(?s)1  waits.*{PROMPT}")
        assert (bool(next_request(anyone)), api.requests) == (True, [])
        terminal.type("1\ry\r")
        terminal.expect("done")


def test_output_is_held_while_the_prompt_is_open(anyone, api):
    script = f"curl -s https://{HOST}; echo drawn; getent hosts after.test; read line"
    with shell(anyone, script, "--ask", HOST, *api.flags(HOST)) as terminal:
        answer(terminal, ("an approval waits", ESCAPE))
        terminal.expect(PROMPT)
        anyone.postern("approve", next_request(anyone)["id"])
        until(lambda: "after.test" in anyone.postern("log", "--network").stdout)
        answer(terminal, ("", "again\r"), (PROMPT, "\r"))
        terminal.expect(r"\x1b8")
        assert "drawn" not in terminal.seen.partition("\x1b8")[0]
        terminal.expect("drawn")


def test_a_run_that_reads_nothing_cannot_keep_the_prompt_shut(anyone):
    with shell(anyone, "stty raw -echo; echo up; sleep 60") as terminal:
        answer(terminal, ("up", "\x1b[0n" * 50_000 + ESCAPE))
        terminal.expect(PROMPT)


def test_the_time_limit_holds_while_the_prompt_is_open(anyone):
    with shell(anyone, "echo up; sleep 60", f"--timeout={3 * anyone.slowness}s") as terminal:
        answer(terminal, ("up", ESCAPE))
        terminal.expect(rf"(?s){PROMPT}.*\x1b\[\?1049l.*postern: run")
        assert terminal.process.wait(30) == 124
        assert terminal.modes() == terminal.first_modes


def test_a_signal_reaches_the_run_while_the_prompt_is_open(anyone):
    with shell(anyone, "trap 'exit 9' TERM; echo up; sleep 60 & wait") as terminal:
        answer(terminal, ("up", ESCAPE))
        terminal.expect(PROMPT)
        terminal.process.send_signal(signal.SIGTERM)
        assert terminal.process.wait(30) == 9


MODES = (
    "#{alternate_on} #{mouse_all_flag} #{mouse_sgr_flag} #{cursor_flag} #{keypad_cursor_flag} "
    "#{scroll_region_upper}-#{scroll_region_lower} #{cursor_x},#{cursor_y} #{pane_title}"
)
# Draws again only if its size has changed, as Node's programs do.
DRAW = r"""
import os, sys, time
os.write(1, sys.argv[1].encode() + b"\033[?1;1003;1006h\033[?25l\033[3;20r\033]2;own\007")
size = None
while True:
    if size != (size := os.get_terminal_size()):
        os.write(1, b"\033[0m\033(B\033[5;5H\033[31mwidth %d\033[K\033[8m\033(0" % size.columns)
    time.sleep(0.01)"""


@pytest.mark.parametrize("start", ["", r"\033[?1049h"], ids=["inline", "alternate"])
def test_the_screen_and_its_modes_come_back(anyone, start):
    draw = anyone.write(anyone.home / "draw.py", DRAW)
    with Tmux(anyone) as tmux:
        tmux.enter(f"""postern run --no-repo python3 -c "$(cat {draw})" $'{start}'""")
        tmux.see("width 100")
        before = tmux.screen("-e"), tmux.value(MODES)
        tmux("send-keys", "C-]")
        tmux.see("^postern>")
        assert "width" not in tmux.screen()
        assert tmux.screen("-e") == tmux.screen()
        assert tmux.value(MODES).startswith("1 0 0 1 0 0-39 ")
        tmux("send-keys", "Enter")
        until(lambda: (tmux.screen("-e"), tmux.value(MODES)) == before)


def conversation(tmux):
    """The rows of the messages and the input box, by number. The logo and the hints move."""
    rows = enumerate(tmux.screen().splitlines())
    return {number: row for number, row in rows if row.startswith(tuple("❯●✻─"))}  # noqa: RUF001


@pytest.mark.agents
@pytest.mark.parametrize("alternate", ["0", "1"], ids=["inline", "alternate"])
def test_claude_codes_screen_survives_a_notice_and_the_prompt(anyone, alternate):
    install_claude(anyone, "local-bin")
    script = model.Model(model.make_key(), [model.tool("Bash", command=f"curl -s https://{HOST}")])
    anyone.env["ANTHROPIC_API_KEY"] = script.key
    with Upstream(script) as api, Tmux(anyone, anyone.repo()) as tmux:
        claude = "claude --allowedTools Bash --permission-mode acceptEdits"
        flags = [*api.flags(model.HOST), f"--env=CLAUDE_CODE_NO_FLICKER={alternate}"]
        tmux.enter(f"postern run {' '.join(flags)} -- {claude}")
        tmux.see("^─{100}$")
        assert tmux.value("#{alternate_on}") == alternate
        tmux("send-keys", "-l", "quokka")
        tmux.see("quokka")
        tmux("send-keys", "Enter")
        tmux.see("DONE")
        until(lambda: tmux.value("#{pane_title}") == f"postern: blocked {HOST} (Ctrl-])")
        assert tmux.value("#{window_bell_flag}") == "1"
        tmux("send-keys", "-l", "half a thought")
        tmux.see("half a thought")
        tmux.see("· done")
        before = conversation(tmux)
        assert len(before) >= 6 and "postern: blocked" not in tmux.screen()
        tmux("send-keys", "C-]")
        tmux.see(f"1  blocked  {HOST}")
        tmux.enter("q")
        until(lambda: conversation(tmux) == before)
        assert "postern" not in tmux.value("#{pane_title}")
        tmux("send-keys", "-l", " more")
        tmux.see("half a thought more")
        tmux("send-keys", "C-u")
        tmux("send-keys", "/exit")
        tmux.see("Exit the")
        tmux("send-keys", "Enter")
        tmux.see("postern: run")
