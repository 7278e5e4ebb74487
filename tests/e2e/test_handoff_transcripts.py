"""What a handoff takes from a transcript, as its dry run shows."""

import json
import os

import pytest
from support.git_objects import made_up_token
from support.transcripts import assistant, event, said, user, write_claude, write_codex

PAIR = [user("Why?"), assistant("Because.")]
SAID = ["user: Why?", "assistant: Because."]


@pytest.fixture
def dry(anyone, clone):
    def call(*flags, **options):
        result = anyone.postern("handoff", "--dry-run", "--json", *flags, cwd=clone, **options)
        result.said = result.stdout and said(json.loads(result.stdout)["messages"])
        return result

    return call


def test_only_what_was_said_is_taken_from_claude_code(anyone, clone, dry):
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": "Meanwhile"}
    write_claude(
        anyone,
        clone,
        user("<system-reminder>a </system-reminder> HIDDEN</system-reminder>\n<b>Why?</b>"),
        assistant({"type": "thinking", "thinking": "HIDDEN"}, "Looking."),
        assistant({"type": "tool_use", "input": {"command": "HIDDEN"}}),
        user([{"type": "tool_result", "content": "\0\ud83d"}, {"type": "text", "text": "HIDDEN"}]),
        user("HIDDEN", isMeta=True),
        user("HIDDEN", origin={"kind": "task-notification"}),
        user("<bash-stdout>HIDDEN</bash-stdout>"),
        user("[Request interrupted by user]"),
        assistant("HIDDEN", isApiErrorMessage=True),
        assistant("Because."),
        user("A question that was rewound"),
        {"type": "attachment", "attachment": queued, "parentUuid": "9"},
        {"type": "system", "parentUuid": None, "logicalParentUuid": "11"},
        user("HIDDEN", isCompactSummary=True),
        {"type": "of-a-later-version", "message": {"content": "HIDDEN"}},
        user([{"type": "image", "source": "HIDDEN"}, {"type": "text", "text": "Größe 😀"}]),
        assistant("HIDDEN", isSidechain=True),
    )
    assert dry().said == [
        "user: <b>Why?</b>",
        "assistant: Looking.\n\nBecause.",
        "user: Meanwhile",
        "user: Größe 😀",
    ]


def test_only_what_was_said_is_taken_from_codex(anyone, clone, dry):
    injected = {"type": "message", "role": "user", "content": [{"text": "HIDDEN"}]}
    base = write_codex(
        anyone,
        clone,
        {"type": "response_item", "payload": injected},
        event("user_message", message="HIDDEN\n## My request for Codex:\nWhy?\n\n<stdin>\nHIDDEN"),
        event("agent_reasoning", text="HIDDEN"),
        event("exec_command_end", stdout="HIDDEN"),
        event("agent_message", message="Because."),
        event("user_message", message="A question that was rewound"),
        event("agent_message", message="Its answer"),
        event("thread_rolled_back", num_turns=1),
    )
    assert dry().said == SAID
    start = {"thread_id": base.stem[-36:], "end_byte_offset": base.stat().st_size}
    fork = write_codex(anyone, clone, event("user_message", message="So?"), history_base=start)
    assert dry(f"--transcript={fork}").said == [*SAID, "user: So?"]
    base.unlink()
    assert "which is missing" in dry(expect=2).stderr


def test_the_newest_conversation_of_this_work_tree_is_taken(anyone, clone, dry):
    assert "found no conversation" in dry(expect=2).stderr
    paths = [
        write_claude(anyone, clone / "src", *PAIR),
        write_codex(anyone, clone, event("user_message", message="Newer")),
        write_claude(anyone, clone.with_name("project-two"), user("Elsewhere")),
        write_claude(anyone, clone, user("To a sub-agent", isSidechain=True)),
        write_claude(anyone, clone, user("<local-command-stdout></local-command-stdout>")),
    ]
    for age, path in enumerate(paths):
        os.utime(path, (age, age))
    assert dry().said == ["user: Newer"]
    assert dry("--agent=claude").said == SAID
    named = dry(f"--session={paths[2].stem}")
    assert named.said == ["user: Elsewhere"] and "the conversation was held in" in named.stderr
    os.mkfifo(pipe := anyone.home / "pipe")
    for flag, reason in [
        (f"--transcript={paths[3]}", "sub-agent's"),
        (f"--transcript={paths[4]}", "has no message"),
        (f"--transcript={pipe}", "not a file"),
        ("--session=../x", "found no session"),
        ("--agent=gemini", "claude or codex"),
    ]:
        assert reason in dry(flag, expect=2).stderr


def test_a_transcript_may_be_untidy_but_not_damaged(anyone, clone, dry):
    path = write_claude(anyone, clone, *PAIR)
    plain = path.read_bytes()
    untidy = b"\xef\xbb\xbf" + plain.replace(b"\n", b"\r\n \r\n")
    for text in [untidy, plain.rstrip(), plain + '{"type": "user", "é'.encode()[:-1]]:
        path.write_bytes(text)
        assert dry().said == SAID
    for line, reason in [
        (b'{"type": "user", "PRIVATE', "line 3 is not JSON"),
        (b'["PRIVATE"]', "line 3 is not a transcript entry"),
        (b'{"type": "user", "uuid": "2", "parentUuid": "1"}', "line 3 has a message of an unknown"),
        (b"{" + bytes(64 << 20), "line 3 is over 64 MiB"),
    ]:
        path.write_bytes(plain + line + b"\n")
        refusal = dry(expect=2).stderr
        assert reason in refusal and "PRIVATE" not in refusal
    os.truncate(path, 513 << 20)
    assert "over 512 MiB" in dry(expect=2).stderr


def test_a_long_conversation_loses_its_start_and_says_so(anyone, clone, dry):
    long = "start " + "é " * 150_000 + "end"
    write_claude(anyone, clone, *[user(f"Number {n}") for n in range(2001)], assistant(long))
    result = dry()
    assert (len(result.said), result.said[0]) == (2000, "user: Number 2")
    last = result.said[-1].removeprefix("assistant: ")
    assert (last[:5], last[-3:], len(last) <= 200_000) == ("start", "end", True)
    assert "newest 2000" in result.stderr and "the middle of 1 very long" in result.stderr


def test_a_secret_stops_it_unless_its_message_is_left_out(anyone, clone, dry):
    secret, own = made_up_token(), "a-made-up-server-token"
    unsent = user([{"type": "tool_result", "content": secret}])
    write_claude(anyone, clone, *PAIR, unsent)
    assert dry().said == SAID
    assert "your new message holds" in dry(f"Use {secret}", expect=1).stderr
    write_claude(anyone, clone, *PAIR, user(f"Use\n{secret}"), assistant(own), user("Thanks"))
    anyone.env["POSTERN_TOKEN"] = own
    refused = dry(expect=1)
    assert "message 3 (user), line 2, holds a GitHub" in refused.stderr
    assert "message 4 (assistant), line 1, holds the value of POSTERN_TOKEN" in refused.stderr
    assert refused.stdout == "" and secret not in refused.stderr and own not in refused.stderr
    gap = ": [this message held a secret, and is left out]"
    assert dry("--omit-secrets").said == [*SAID, f"user{gap}", f"assistant{gap}", "user: Thanks"]


def test_a_person_is_told_how_to_use_it(anyone, clone):
    assert "postern handoff --dry-run" in anyone.postern("handoff", "--help").stdout
    assert "--server URL" in anyone.postern("handoff", cwd=clone, expect=2).stderr
    assert "in the work tree" in anyone.postern("handoff", "--dry-run", expect=2).stderr
    write_claude(anyone, clone, user("Why?\33[2J"))
    shown = anyone.postern("handoff", "--dry-run", cwd=clone).stdout
    assert "--- user\nWhy?" in shown and "\33" not in shown
