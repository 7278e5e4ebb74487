"""A day with the real Claude Code under tmux, and a mock model."""

import json

import pytest
from support import model
from support.agents import install_claude
from support.tmux import Tmux
from support.upstream import Response, Upstream
from support.waiting import until

HOST = "docs.example.test"


@pytest.mark.agents
def test_blocked_allowed_edited_synced_picked_and_resumed(user):
    install_claude(user, "local-bin")
    repo = user.repo()
    script = model.Model(model.make_key(), [])
    user.env["ANTHROPIC_API_KEY"] = script.key
    with (
        Upstream(script) as api,
        Upstream(lambda _: Response(body="the manual\n")) as docs,
        Tmux(user, repo) as tmux,
    ):

        def ask(words, command):
            """The user says `words`, and the model runs `command`. Returns what that printed."""
            script.calls.append(model.tool("Bash", command=command))
            script.last_words = f"ANSWER-{len(script.calls)}"
            tmux("send-keys", "-l", words)
            tmux.see(words)
            tmux("send-keys", "Enter")
            tmux.see(script.last_words)
            return json.dumps(script.results[-1]["content"])

        def at_the_prompt(*exchanges, shows=""):
            tmux("send-keys", "C-]")
            done = f"(?s){shows}.*Press Enter to go on"
            for question, answer in [*exchanges, (done, ""), ("^postern>$", "")]:
                tmux.see(question)
                tmux.enter(answer)
            tmux.see(script.last_words)

        def leave():
            tmux("send-keys", "-l", "/exit")
            tmux.see("Exit the")
            tmux("send-keys", "Enter")

        flags = [*api.flags(model.HOST), *docs.flags(HOST), *user.isolation]
        tmux.enter(f"postern {' '.join(flags)} --name manual claude")
        tmux.see("^─{100}$")

        fetch = f"curl -sS https://{HOST}/"
        assert "the manual" not in ask("read about the quokka", fetch)
        until(lambda: tmux.value("#{pane_title}") == f"postern: blocked {HOST} (Ctrl-])")
        at_the_prompt((f"(?s)1  blocked  {HOST}.*^postern>", "1"), ("or nothing:", "y"))
        assert "the manual" in ask("try that again", fetch)

        ask("write it down", "echo by the agent >> hello.txt; echo notes > notes.txt")
        at_the_prompt(("^postern>", "d"), shows=r"\+by the agent")
        user.write(repo / "hello.txt", "by the user\nhello\n")
        at_the_prompt(("^postern>", "s"))
        assert r"by the user\nhello\nby the agent" in ask("look at mine", "cat hello.txt")

        leave()
        tmux.see(r"\[p\]ick files")
        tmux.enter("p")
        tmux.see("(?s)1  modified +hello.txt.*2  added +notes.txt.*Files to apply")
        tmux.enter("1")
        tmux.see("applied part of run")
        assert (repo / "hello.txt").read_text() == "by the user\nhello\nby the agent\n"
        assert not (repo / "notes.txt").exists()
        first = user.record("manual")
        assert first["allowed_later"] == [HOST]

        user.sh("false", cwd=repo, expect=1)
        tmux.enter("clear; postern resume manual")
        tmux.see(f"(?s){script.last_words}.*^─{{100}}$")
        seen = ask("where were we", f"cat notes.txt hello.txt; {fetch}")
        assert r"notes\nby the user\nhello\nby the agent\nthe manual" in seen
        assert b"read about the quokka" in api.requests[-1].body
        leave()
        tmux.see(r"\[a\]pply")
        tmux.enter("a")
        tmux.see("applied run")
    assert user.record("manual")["continues"] == first["id"]
    assert (repo / "notes.txt").read_text() == "notes\n"
    assert (repo / "hello.txt").read_text() == "by the user\nhello\nby the agent\n"
