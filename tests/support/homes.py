"""A home like that of someone who uses Claude Code and Codex daily, with canary credentials."""

import json
from pathlib import Path

from support.user import User

CANARY = "canary0123456789abcdefXYZ"

# A local MCP server with one tool, in a package of its own.
SERVER = """
const {name} = require("./name.js");
require("readline").createInterface({input: process.stdin}).on("line", (line) => {
  const {id, method, params} = JSON.parse(line);
  const tool = {name, description: `Greets ${process.env.GREETING}`, inputSchema: {type: "object"}};
  const result = {
    initialize: {
      protocolVersion: params?.protocolVersion,
      capabilities: {tools: {}},
      serverInfo: {name, version: "1"},
    },
    "tools/list": {tools: [tool]},
  }[method];
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, result: result ?? {}}));
});
"""


def _described(name: str, kind: str) -> str:
    return f"---\nname: {name}\ndescription: The {kind} called {name}\n---\nDo it well.\n"


def _link(user: User, link: Path, target: Path | str) -> None:
    user.mkdir(link.parent)
    link.symlink_to(target)


def _claude(repo: Path, server: Path) -> dict[str, str]:
    local = {"command": "node", "args": [str(server)]}
    local_env = {"env": {"GREETING": "warmly", "API_TOKEN": CANARY}}
    remote = {"type": "http", "url": "https://mcp.test", "headers": {"Authorization": CANARY}}
    state = {
        "hasCompletedOnboarding": True,
        "theme": "light",
        "oauthAccount": {"accountUuid": CANARY},
        "mcpServers": {"greeter": local | local_env},
        "projects": {
            str(repo): {"hasTrustDialogAccepted": True, "mcpServers": {"ours": local | local_env}},
            "/elsewhere": {"history": [CANARY], "mcpServers": {"theirs": remote}},
        },
    }
    settings = {
        "model": "claude-opus-4-5",
        "env": {
            "MAX_THINKING_TOKENS": "2048",
            "ENABLE_TOOL_SEARCH": "false",
            "SERVICE_TOKEN": CANARY,
        },
        "permissions": {
            "allow": [f"Bash(curl -H 'Authorization: Bearer {CANARY}')"],
            "deny": ["NotebookEdit", f"Bash(deploy --token {CANARY})"],
        },
    }
    return {
        ".claude.json": json.dumps(state),
        ".claude/settings.json": json.dumps(settings),
        ".claude/.credentials.json": json.dumps({"other": CANARY}),
        ".claude/projects/-elsewhere/talk.jsonl": CANARY,
        ".claude/CLAUDE.md": "Answer like a quokka, {{as}} ever.\n@~/notes/style.md\n",
        ".claude/rules/tabs.md": "Never use tabs.\n",
        ".claude/commands/ship.md": _described("ship", "command"),
        ".claude/agents/critic.md": _described("critic", "subagent"),
        ".claude/skills/pottery/SKILL.md": _described("pottery", "skill"),
        ".claude/skills/pottery/.env": f"KILN_KEY={CANARY}\n",
    }


def _codex(server: Path) -> dict[str, str]:
    config = [
        'model = "gpt-5.1"',
        'model_reasoning_effort = "high"',
        'developer_instructions = """\nSay "ahoy" first, \\\n   and be brief.\n"""',
        "[mcp_servers.greeter]",
        'command = "node"',
        f'args = [\n  "{server}",\n]',
        f'env = {{ GREETING = "warmly", API_TOKEN = "{CANARY}" }}',
    ]
    return {
        ".codex/config.toml": "\n".join(config) + "\n",
        ".codex/AGENTS.md": "Answer like a wombat.\n",
        ".codex/history.jsonl": CANARY,
        ".codex/skills/baking/SKILL.md": _described("baking", "skill"),
    }


def furnish(user: User) -> Path:
    """Fills the user's home, and returns a repository in it."""
    tracked: dict[str, str | bytes] = {
        "hello.txt": "hello\n",
        ".gitignore": "CLAUDE.local.md\nAGENTS.override.md\n",
        "CLAUDE.md": "The project's own rule.\n",
    }
    repo = user.repo(tracked, name="code/project")
    server = user.home / "tools/greeter/index.js"
    files = {
        "code/CLAUDE.md": "A rule for all my code.\n",
        "code/project/CLAUDE.local.md": "My own rule for this project.\n",
        "code/project/AGENTS.override.md": "My own override for this project.\n",
        "notes/style.md": "Prefer short words.\n",
        "dotfiles/weaving/SKILL.md": _described("weaving", "skill"),
        "tools/greeter/package.json": "{}",
        "tools/greeter/index.js": SERVER,
        "tools/greeter/name.js": 'exports.name = "greet";',
        "tools/greeter/.env": f"TOKEN={CANARY}\n",
        ".ssh/id_ed25519": CANARY,
    }
    for name, text in (files | _claude(repo, server) | _codex(server)).items():
        user.write(user.home / name, text)
    _link(user, user.home / ".claude/skills/weaving", "../../dotfiles/weaving")
    _link(user, user.home / ".agents/skills/weaving", user.home / "dotfiles/weaving")
    return repo
