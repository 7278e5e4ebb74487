"""The real agents send the same request under `postern claude` and its kin as they do outside."""

import json

import pytest
from support import model
from support.agents import install_agent
from support.homes import CANARY, furnish
from support.other_models import GEMINI_HOST, Gemini, Responses
from support.upstream import Upstream

pytestmark = pytest.mark.agents

EDIT = "echo edited >> hello.txt"


def both_ways(user, repo, api, words, env, outside_flags=()):
    """Returns the requests of a session in Postern, and those of one outside."""
    result = user.postern(*user.isolation, "--apply", *words, cwd=repo, env=env)
    assert (repo / "hello.txt").read_text() == "hello\nedited\n", result.stderr
    user.git(repo, "checkout", "-q", ".")
    count = len(api)
    user.call(*words, *outside_flags, cwd=repo, env=env)
    return api[:count], api[count:]


def assert_each_in_both(texts, inside, outside):
    for text in texts:
        assert text in json.dumps(outside), text
        assert text in json.dumps(inside), text
    assert CANARY not in json.dumps(inside)


def test_claude_code(anyone):
    install_agent(anyone, "claude")
    repo, key = furnish(anyone), model.make_key()
    service = model.Model(key, [model.tool("Bash", command=EDIT, description="Edit")])
    with Upstream(service, tls=False) as api:
        env = {
            "ANTHROPIC_API_KEY": key,
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{api.port}",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "IS_SANDBOX": "1",
        }
        words, flags = ["claude", "-p", "edit"], ["--dangerously-skip-permissions"]
        sessions = both_ways(anyone, repo, api.requests, words, env, flags)
    inside, outside = (
        next(r.json() for r in each if r.body and r.json().get("tools")) for each in sessions
    )
    for member in ["model", "thinking", "tools"]:
        assert inside[member] == outside[member]
    assert inside["model"].startswith("claude-opus-4-5")
    instructions = [
        "quokka",
        "short words",
        "use tabs",
        "all my code",
        "project's own",
        "My own rule",
    ]
    others = ["called pottery", "called weaving", "called ship", "called critic", "Greets warmly"]
    assert_each_in_both([*instructions, *others, "mcp__ours__greet"], inside, outside)


def test_codex(anyone):
    install_agent(anyone, "codex")
    repo, key = furnish(anyone), model.make_key()
    service = Responses(EDIT, key.__eq__)
    with Upstream(service, tls=False) as api:
        path = anyone.home / ".codex/config.toml"
        url = f'openai_base_url = "http://127.0.0.1:{api.port}/v1"\n'
        anyone.write(
            path, url + 'web_search = "disabled"\nfeatures.plugins = false\n' + path.read_text()
        )
        words, flags = ["codex", "exec", "edit"], ["--dangerously-bypass-approvals-and-sandbox"]
        sessions = both_ways(anyone, repo, service.asked, words, {"CODEX_API_KEY": key}, flags)
    inside, outside = ([asked for _, asked in each] for each in sessions)
    for member in ["model", "reasoning", "tools"]:
        assert inside[-1][member] == outside[-1][member]
    assert inside[-1]["model"] == "gpt-5.1"
    assert "<shell>bash</shell>" in json.dumps(inside)
    texts = [
        "wombat",
        "My own override",
        "ahoy",
        "baking",
        "weaving",
        "Greets warmly",
    ]
    assert_each_in_both(texts, inside, outside)


def test_gemini(anyone):
    install_agent(anyone, "gemini")
    repo, key = anyone.repo(), model.make_key()
    anyone.write(anyone.home / ".gemini/GEMINI.md", "Answer like a numbat.\n")
    anyone.write(anyone.home / ".gemini/settings.json", '{"model": {"name": "gemini-2.5-pro"}}')
    with Upstream(Gemini(EDIT, key)) as api:
        words = [*anyone.isolation, "--apply", *api.flags(GEMINI_HOST), "gemini", "-p", "edit"]
        anyone.postern(*words, cwd=repo, env={"GEMINI_API_KEY": key})
    assert (repo / "hello.txt").read_text() == "hello\nedited\n"
    assert "gemini-2.5-pro:" in api.requests[-1].path
    assert "numbat" in json.dumps(api.requests[-1].json())


def test_opencode(anyone):
    install_agent(anyone, "opencode")
    repo, key = anyone.repo(), model.make_key()
    folder = anyone.home / ".config/opencode"
    anyone.write(folder / "AGENTS.md", "Answer like a bilby.\n")
    anyone.write(folder / "opencode.jsonc", '{"model": "anthropic/claude-opus-4-5",} // mine')
    with Upstream(model.Model(key, [model.tool("bash", command=EDIT, description="Edit")])) as api:
        words = [*anyone.isolation, "--apply", *api.flags(model.HOST), "opencode", "run", "edit"]
        anyone.postern(*words, cwd=repo, env={"ANTHROPIC_API_KEY": key})
    assert (repo / "hello.txt").read_text() == "hello\nedited\n"
    asked = [request.json() for request in api.requests if request.json().get("tools")][-1]
    assert asked["model"] == "claude-opus-4-5" and "bilby" in json.dumps(asked)
