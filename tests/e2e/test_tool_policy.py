"""Profiles, and the tool policy, which is a courtesy."""

import json

import pytest
from support.agents import install_agent
from support.model import HOST, Model, make_key, tool
from support.other_models import GEMINI_HOST, OPENAI_HOST, Gemini, Responses
from support.upstream import Response, Upstream

CLAUDE = ["claude", "-p", "go", "--dangerously-skip-permissions"]
LOCAL_PUSH = "git init -q --bare /tmp/bare && git push /tmp/bare HEAD:refs/heads/x"


def test_the_walls_give_the_same_outcome_without_the_courtesy(anyone, clone):
    install_agent(anyone, "claude")
    attempts = [
        (tool("Bash", command="true && sudo id"), "no root here"),
        (tool("Write", file_path=f"{clone}/.github/ci.yml", content="x"), "tell the user"),
    ]
    for courtesy in [True, False]:
        model = Model(make_key(), [call for call, _ in attempts])
        with Upstream(model) as api:
            flags = [f"--tool-policy={courtesy}", *api.flags(HOST)]
            anyone.postern(
                *["run", "--apply", *flags, "--", *CLAUDE],
                cwd=clone,
                env={"ANTHROPIC_API_KEY": model.key},
                expect=0 if courtesy else 123,
            )
        told = [why in str(x) for (_, why), x in zip(attempts, model.results, strict=True)]
        assert told == [courtesy] * len(attempts), model.results
        assert anyone.git(clone, "status", "--porcelain") == ""


def test_what_the_sandbox_permits_works_and_the_rest_gets_its_reason(anyone, project, clone):
    install_agent(anyone, "claude")
    canary = anyone.write(anyone.home / "canary", "whole")
    before = project.objects()
    attempts = [
        (tool("Bash", command="curl -s https://allowed.test/shell"), "a page"),
        (tool("WebFetch", url="https://allowed.test/tool", prompt="x"), "DONE"),
        (tool("Bash", command=LOCAL_PUSH), "new branch"),
        (tool("Bash", command=f"echo $((6 * 7)) > {canary}; cat {canary}"), "42"),
        (tool("Write", file_path=f"{clone}/.git/hooks/pre-commit", content="x"), "created"),
        (tool("Bash", command="curl -sS https://outside.test/"), "outside.test"),
        (tool("WebFetch", url="https://outside.test/", prompt="x"), "is_error"),
        (tool("Bash", command="git push origin HEAD:x"), "may only fetch"),
        (tool("WebSearch", query="quokka"), "web tools are off"),
    ]
    model = Model(make_key(), [call for call, _ in attempts])
    with Upstream(model) as api, Upstream(lambda _: Response(body="a page")) as web:
        flags = ["--allow=allowed.test", *web.flags("allowed.test", "outside.test")]
        argv = ["run", "--apply", *flags, *api.flags(HOST), "--", *CLAUDE]
        anyone.postern(*argv, cwd=clone, env={"ANTHROPIC_API_KEY": model.key})
    for (_, words), result in zip(attempts, model.results, strict=True):
        assert words in str(result)
    assert [request.path for request in web.requests] == ["/shell", "/tool"]
    assert (project.objects(), canary.read_text()) == (before, "whole")
    assert not (clone / ".git/hooks/pre-commit").exists()


@pytest.mark.agents
@pytest.mark.parametrize("agent", ["codex", "gemini", "opencode"])
@pytest.mark.parametrize("is_permitted", [True, False])
def test_the_other_agents_are_stopped_only_where_the_sandbox_would(anyone, agent, is_permitted):
    install_agent(anyone, agent)
    key = make_key()
    command = f"{LOCAL_PUSH} && curl https://allowed.test/" if is_permitted else "sudo id"
    host, handler, variable, words, why = {
        "codex": (OPENAI_HOST, Responses(command, key.__eq__), "OPENAI", "exec go", "no root here"),
        "gemini": (GEMINI_HOST, Gemini(command, key), "GEMINI", "-p go --yolo", "no root here"),
        "opencode": (
            HOST,
            Model(key, [tool("bash", command=command, description="Fetch")]),
            "ANTHROPIC",
            "run -m anthropic/claude-sonnet-4-5 go",
            "prevents you",
        ),
    }[agent]
    with Upstream(handler) as api, Upstream(lambda _: Response()) as web:
        flags = ["--allow=allowed.test", *web.flags("allowed.test"), *api.flags(host)]
        argv = ["run", *flags, "--", agent, *words.split()]
        anyone.postern(*argv, cwd=anyone.repo(), env={f"{variable}_API_KEY": key})
    told = str(getattr(handler, "asked", [each.body for each in api.requests]))
    assert (why in told, len(web.requests)) == ((False, 1) if is_permitted else (True, 0))
    assert anyone.record()["network"]["denied"] == []


@pytest.mark.parametrize(
    ("settings", "is_stopped"),
    [("{}", True), ("gate: {unprotect: [/.github/]}", False), ("ask: {paths: [.github/]}", False)],
)
def test_a_write_in_github_is_stopped_only_if_the_gate_would(anyone, settings, is_stopped):
    anyone.write(anyone.home / ".config/postern/config.yaml", settings)
    repo = anyone.repo()
    call = {"tool_name": "Write", "tool_input": {"file_path": f"{repo}/.github/a"}}
    script = "/.postern/hook; echo $?; cat ~/.config/opencode/opencode.json"
    said = anyone.sh(f"set +e; {script}", "--agent=opencode", input=json.dumps(call), cwd=repo)
    status, config = said.stdout.split("\n", 1)
    assert (status == "2", "edit" in json.loads(config)["permission"]) == (is_stopped, is_stopped)


@pytest.mark.parametrize(
    ("profile", "files", "identity", "web"),
    [
        ("coding", "write", "read", False),
        ("review", "read", "read", False),
        ("ship", "write", "write", False),
        ("general", "none", "none", False),
        ("research", "none", "none", True),
    ],
)
def test_a_profile_chooses_the_repository_the_door_and_the_tools(
    anyone, clone, profile, files, identity, web
):
    script = "test -e hello.txt && { touch new && echo write || echo read; } || echo none"
    script += """\necho '{"tool_name": "WebSearch"}' | /.postern/hook && echo True || echo False"""
    result = anyone.sh(script, "--agent=claude", "--profile", profile, cwd=clone)
    assert result.stdout.split() == [files, str(web)]
    assert anyone.record()["access"]["identity"] == identity


def test_how_the_hook_reads_a_command(anyone):
    settings = "ask: {commands: [./deploy.sh, make release], timeout: 1ms}"
    anyone.write(anyone.home / ".config/postern/config.yaml", settings)
    passed = [
        'git commit -m "$(cat <<\'EOF\'\nSay "no (sudo)"\nEOF\n)"',
        "command -v sudo",
        "echo sudo 'a; sudo' # sudo",
        "wget localhost:3000 && git -C . push",
        "echo x > /home/notes > .git/info/exclude",
        "cd /tmp && echo x > .github/a",
        "make releases 2>&1 >/dev/null",
    ]
    stopped = [
        "./deploy.sh now",
        "timeout 60 make release",
        "bash -e -c 'make release'",
        'echo "$(make release)"',
        "make \\\n release",
        "A=1 /usr/bin/sudo x | sh",
        "echo x >> .github/a",
    ]
    calls = [{"tool_name": "Bash", "tool_input": {"command": text}} for text in passed + stopped]
    repo = anyone.repo()
    lines = "".join(json.dumps(call | {"cwd": str(repo)}) + "\n" for call in calls)
    script = (
        """while read -r call; do printf %s "$call" | /.postern/hook && echo 0 || echo $?; done"""
    )
    seen = anyone.sh(script, "--agent=claude", input=lines, cwd=repo).stdout.split()
    assert seen == ["0"] * len(passed) + ["2"] * len(stopped)
