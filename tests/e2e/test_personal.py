"""--personal, and `postern claude` and its kin, with a stand-in for the agent."""

import json

import pytest
from support.homes import CANARY, furnish

KEYS = {"ANTHROPIC_API_KEY": "sk-ant-made-up-key", "OPENAI_API_KEY": "sk-made-up-key"}
SEARCH = "grep -rsl canary ~ . || true; env | grep canary || true"


def personal(user, repo, script, *flags, agent="claude", **options):
    return user.sh(script, "--personal", f"--agent={agent}", *flags, cwd=repo, env=KEYS, **options)


def stand_in(user, name, script):
    user.write(user.home / f".local/bin/{name}", f"#!/bin/sh\n{script}\n", 0o755)
    user.env["PATH"] = f"{user.home}/.local/bin:{user.env['PATH']}"


def test_instructions_and_skills_come_in_and_are_named(user):
    repo = furnish(user)
    files = "~/.claude/CLAUDE.md ~/notes/style.md ../CLAUDE.md CLAUDE.local.md"
    result = personal(user, repo, f"cat {files} ~/.claude/skills/*/SKILL.md; git status -s")
    for text in ["{{as}}", "short words", "all my code", "My own rule", "pottery", "weaving"]:
        assert text in result.stdout
    assert "??" not in result.stdout
    for text in ["skills", "the model claude-opus-4-5", "the MCP server ours", "your login"]:
        assert text in result.stderr
    assert "changed  nothing" in result.stderr


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_no_credential_comes_in(user, agent):
    repo = furnish(user)
    assert len(user.call("sh", "-c", SEARCH, cwd=repo).stdout.splitlines()) > 5
    result = personal(user, repo, SEARCH, agent=agent)
    assert result.stdout == ""
    assert "$API_TOKEN for the MCP server greeter" in result.stderr
    assert CANARY not in result.stderr


def test_a_plain_run_gets_none_of_it(anyone):
    repo = furnish(anyone)
    script = "ls ~/.claude ~/code .; cat ~/.claude/settings.json"
    result = anyone.sh(script, "--agent=claude", cwd=repo, env=KEYS)
    for text in ["skills", "CLAUDE.local.md", "opus"]:
        assert text not in result.stdout
    assert "brought" not in result.stderr


def test_nothing_is_written_back(user):
    repo = furnish(user)
    before = user.call("sh", "-c", "cat .claude/*.* .claude/skills/*/*.md .claude.json").stdout
    places = "~/.claude/CLAUDE.md ~/.claude/settings.json ~/.claude/skills/pottery/SKILL.md"
    personal(user, repo, f"for f in {places} ~/.claude.json; do (echo x >>$f) || true; done")
    assert (
        user.call("sh", "-c", "cat .claude/*.* .claude/skills/*/*.md .claude.json").stdout == before
    )


def test_settings_are_kept_by_a_list_and_posterns_own_win(anyone):
    repo = furnish(anyone)
    anyone.write(
        repo / ".claude/settings.local.json", '{"language": "Welsh", "hooks": {"Stop": []}}'
    )
    path = anyone.home / ".claude/settings.json"
    given = json.loads(path.read_text()) | {"sandbox": {"enabled": True}}
    anyone.write(path, "\ufeff// mine\r\n" + json.dumps(given))
    result = personal(anyone, repo, "cat ~/.claude/settings.json; echo; echo $MAX_THINKING_TOKENS")
    text, thinking = result.stdout.splitlines()
    settings = json.loads(text)
    assert (settings["model"], settings["language"], thinking) == (
        "claude-opus-4-5",
        "Welsh",
        "2048",
    )
    assert settings["permissions"] == {"deny": ["NotebookEdit"]}
    assert settings["sandbox"] == {"enabled": False}
    assert list(settings["hooks"]) == ["PreToolUse"]
    for left in ["hooks.Stop", "permissions.allow", "$SERVICE_TOKEN"]:
        assert left in result.stderr.partition("left out")[2]


def test_codex_gets_valid_toml_also_beside_a_gateway(anyone):
    tomllib = pytest.importorskip("tomllib", reason="Python has a TOML parser from 3.11")
    repo = furnish(anyone)
    path = anyone.home / ".codex/config.toml"
    given = tomllib.loads(path.read_text())
    anyone.write(
        path, 'openai_base_url = "https://llm.test/v1"\nfeatures.apps = true\n' + path.read_text()
    )
    inside = tomllib.loads(personal(anyone, repo, "cat ~/.codex/config.toml", agent="codex").stdout)
    del given["mcp_servers"]["greeter"]["env"]["API_TOKEN"]
    assert {key: inside[key] for key in given} == given
    assert inside["features"]["apps"] is False


def test_a_damaged_settings_file_is_named(anyone):
    repo = furnish(anyone)
    anyone.write(anyone.home / ".claude/settings.json", '{"model": ')
    assert ".claude/settings.json" in personal(anyone, repo, "true", expect=125).stderr


def test_a_moved_directory_is_followed(anyone):
    repo = furnish(anyone)
    anyone.call("mv", ".codex", "moved")
    anyone.env["CODEX_HOME"] = str(anyone.home / "moved")
    result = personal(anyone, repo, "cat ~/.codex/AGENTS.md ~/.codex/config.toml", agent="codex")
    assert "wombat" in result.stdout and "gpt-5.1" in result.stdout


@pytest.mark.parametrize(
    ("server", "reason"),
    [
        ({"url": "https://mcp.test"}, "remote"),
        ({"command": "x", "args": ["--api-key", "hunter2"]}, "may hold a token"),
        ({"command": "x", "args": ["postgres://me:hunter2@db/x"]}, "may hold a token"),
        ({"command": "x", "args": ["ghp_hunter2hunter2hunter2"]}, "may hold a token"),
        ({"command": "x", "env": {"DB_PASSWORD": "hunter2"}}, "$DB_PASSWORD"),
        ({"command": "x", "args": ["-u", "me", "-p", "hunter2"]}, "may hold a token"),
        ({"command": "docker", "args": ["run", "x"]}, "containers"),
    ],
)
def test_what_an_mcp_server_lacks_is_said(anyone, server, reason):
    harmless = {"command": "npx", "args": ["-y", "@scope/server-2@1.2.3", "--key", "${KEY}"]}
    state = {"mcpServers": {"one": server, "two": harmless}}
    anyone.write(anyone.home / ".claude.json", json.dumps(state))
    result = personal(anyone, anyone.repo(), "cat ~/.claude.json")
    assert "hunter2" not in result.stdout + result.stderr
    assert json.loads(result.stdout)["mcpServers"]["two"] == harmless
    assert reason in result.stderr.partition("left out")[2]


def test_links_and_imports_of_strangers_lead_nowhere(anyone):
    repo = furnish(anyone)
    home = anyone.home
    anyone.write(home / "diary.md", CANARY)
    anyone.write(home / ".claude/mine.md", "Imported.")
    anyone.write(home / "other.json", json.dumps({"language": CANARY}))
    (home / ".claude/skills/keys").symlink_to(home / ".ssh")
    (home / ".claude/skills/all").symlink_to(home)
    (home / ".claude/commands/key.md").symlink_to(home / ".ssh/id_ed25519")
    (home / ".claude/skills/pottery/clay.md").symlink_to(home / "diary.md")
    anyone.mkdir(repo / ".claude")
    (repo / ".claude/settings.local.json").symlink_to(home / "other.json")
    (repo / ".claude/CLAUDE.md").symlink_to(home / "diary.md")
    (repo / ".claude/skills").symlink_to(home / ".ssh")
    anyone.commit(repo, {"CLAUDE.md": "@~/diary.md\n@~/.claude/mine.md\n"})
    result = personal(anyone, repo, "grep -Rsl canary ~ || true; cat ~/.claude/mine.md")
    assert result.stdout == "Imported."
    assert "diary.md (the repository imports it" in result.stderr


def test_git_aliases_come_in_and_nothing_else_of_the_config(anyone):
    repo = anyone.repo()
    for key, value in {
        "alias.say": '!echo "a\\\\b" ; echo c',
        "alias.deploy": f"!curl -H 'Authorization: {CANARY}'",
        "http.extraHeader": CANARY,
    }.items():
        anyone.git(repo, "config", "--global", key, value)
    result = anyone.sh(f"git say; {SEARCH}", "--personal", cwd=repo)
    assert result.stdout == anyone.git(repo, "say") + "\n"
    assert "the git alias deploy" in result.stderr


@pytest.mark.parametrize("flag", ["--tier=public", "--profile=review"])
def test_runs_for_strangers_never_get_it(anyone, flag):
    repo = furnish(anyone)
    assert "never gets your own" in personal(anyone, repo, "true", flag, expect=125).stderr
    anyone.write(anyone.home / ".config/postern/config.yaml", "personal: true\n")
    script = "cat ~/.claude/CLAUDE.md"
    anyone.sh(script, "--agent=claude", cwd=repo, env=KEYS)
    anyone.sh(script, "--agent=claude", flag, cwd=repo, env=KEYS, expect=1)


def test_a_repository_cannot_ask_for_it(anyone):
    repo = anyone.repo({".postern.yaml": "personal: true\n"})
    assert "personal" in anyone.sh("true", cwd=repo, expect=125).stderr


def test_an_agents_name_is_a_command(anyone):
    repo = furnish(anyone)
    stand_in(anyone, "claude", 'echo "$@"; cat ~/.claude/rules/*; echo new >new')
    result = anyone.postern("--apply", "claude", "--apply", "-p", "a b", cwd=repo, env=KEYS)
    assert result.stdout == "--dangerously-skip-permissions --apply -p a b\nNever use tabs.\n"
    assert (repo / "new").exists()


def test_a_missing_key_stops_it_before_the_agent_starts(anyone):
    repo = anyone.repo()
    stand_in(anyone, "codex", "cat ~/.codex/config.toml")
    result = anyone.postern("codex", cwd=repo, expect=125)
    assert result.stdout == "" and "has no key" in result.stderr
    assert 'approval_policy = "never"' in anyone.postern("codex", "--version", cwd=repo).stdout


def test_an_agent_that_is_not_installed_is_named(anyone):
    assert "gemini is not on your PATH" in anyone.postern("gemini", expect=125).stderr


def test_private_skills_can_be_read_and_run(user):
    repo = furnish(user)
    user.write(user.home / ".claude/skills/tool/run", "#!/bin/sh\necho it ran", 0o755)
    user.write(user.home / ".claude/skills/tool/notes", "#!/bin/sh", 0o644)
    user.call("chmod", "-R", "go=", ".claude", "dotfiles")
    result = personal(user, repo, f"cat ~/.claude/skills/*/SKILL.md; {SEARCH}")
    assert result.stdout.count("Do it well") == 2 and ".env" not in result.stdout
    script = "cd ~/.claude/skills/tool; test ! -x notes; ./run"
    assert personal(user, repo, script).stdout == "it ran\n"


def test_an_ignored_project_folder_comes_in_or_is_named(user):
    repo = user.repo({".gitignore": ".claude/\n.mcp.json\n"})
    for name in [".claude/skills/m/SKILL.md", ".claude/settings.json", ".mcp.json"]:
        user.write(repo / name, "{}")
    said = personal(user, repo, "cat .claude/skills/m/SKILL.md").stderr
    assert ".mcp.json (ignored" in said and ".claude/settings.json (ignored" in said
    assert "changed  nothing" in said
    personal(user, repo, "echo new >.claude/plan.md")
    assert [kept["name"] for kept in user.record()["kept"]] == [".claude/plan.md"]


def test_a_mounted_directory_shows_no_backup_of_a_login(anyone):
    repo = furnish(anyone)
    anyone.write(anyone.home / ".claude/backups/.claude.json.backup.1", CANARY)
    script = "cat ~/.claude/backups/.c* ~/.claude/.credentials.json"
    result = personal(anyone, repo, script, "--mount", anyone.home / ".claude")
    assert result.stdout == ""
    assert "all of ~/.claude/settings.json" in result.stderr


def test_a_list_of_tables_is_named(anyone):
    anyone.write(anyone.home / ".codex/config.toml", "[[skills.config]]\nenabled = false\n")
    assert "skills.config" in personal(anyone, anyone.repo(), "true", agent="codex").stderr
