"""Gives a test user the real Claude Code, laid out as each of its installers leaves it."""

import json
import os
import platform
import shutil
from collections.abc import Callable
from pathlib import Path

import pytest

from support import SOURCE, fetched
from support.user import User


def _link_or_copy(source: Path | str, target: Path | str) -> None:
    # The program has 300 MB. A hard link costs nothing and needs no access to the checkout.
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)


def _packages() -> Path:
    return fetched("agents") / "node_modules/@anthropic-ai"


def _program() -> Path:
    cpu = {"x86_64": "x64", "aarch64": "arm64"}[platform.machine()]
    return _packages() / f"claude-code-linux-{cpu}/claude"


def _symlink(user: User, link: Path, target: Path | str) -> Path:
    user.mkdir(link.parent)
    link.symlink_to(target)
    return link.parent


def _npm_install(user: User, prefix: Path) -> Path:
    inside = "lib/node_modules/@anthropic-ai/claude-code"
    package = user.mkdir(prefix / inside)
    shutil.copytree(_packages() / "claude-code", package, dirs_exist_ok=True)
    # What the package's install script does.
    (package / "bin/claude.exe").unlink()
    _link_or_copy(_program(), package / "bin/claude.exe")
    return _symlink(user, prefix / "bin/claude", f"../{inside}/bin/claude.exe")


def _with_npm_prefix(user: User) -> Path:
    return _npm_install(user, user.home / ".npm-global")


def _with_nvm(user: User) -> Path:
    prefix = user.home / ".nvm/versions/node/v20.0.0"
    _symlink(user, prefix / "bin/node", shutil.which("node") or "/usr/bin/node")
    return _npm_install(user, prefix)


def _with_native_installer(user: User) -> Path:
    version = json.loads((_packages() / "claude-code/package.json").read_text())["version"]
    program = user.mkdir(user.home / ".local/share/claude/versions") / version
    _link_or_copy(_program(), program)
    return _symlink(user, user.home / ".local/bin/claude", program)


CLAUDE_LAYOUTS: dict[str, Callable[[User], Path]] = {
    "npm-prefix": _with_npm_prefix,
    "nvm": _with_nvm,
    "local-bin": _with_native_installer,
}


def install_claude(user: User, layout: str) -> None:
    user.env["PATH"] = f"{CLAUDE_LAYOUTS[layout](user)}:{user.env['PATH']}"


def install_standalone_codex(user: User) -> None:
    """As its own installer leaves it: the package in ~/.codex, and a link on the PATH."""
    (source,) = fetched("more-agents").glob("node_modules/@openai/codex-linux-*/vendor/*")
    top = user.home / ".codex/packages/standalone"
    release = user.mkdir(top / "releases") / source.name
    shutil.copytree(source, release, copy_function=_link_or_copy)
    _symlink(user, top / "current", release)
    directory = _symlink(user, user.home / ".local/bin/codex", top / "current/bin/codex")
    user.env["PATH"] = f"{directory}:{user.env['PATH']}"


def install_agent(user: User, name: str) -> None:
    """Claude Code, or one of the agents of `make test-agents`, as `npm install -g` leaves it."""
    if name == "claude":
        install_claude(user, "npm-prefix")
        return
    cpu = {"x86_64": "x64", "aarch64": "arm64"}[platform.machine()]
    packages, program = {
        "codex": (["@openai/codex", f"@openai/codex-linux-{cpu}"], "@openai/codex/bin/codex.js"),
        "gemini": (["@google/gemini-cli", "@lydell"], "@google/gemini-cli/bundle/gemini.js"),
        "opencode": ([f"opencode-linux-{cpu}"], f"opencode-linux-{cpu}/bin/opencode"),
    }[name]
    prefix = user.home / ".npm-global"
    modules = user.mkdir(prefix / "lib/node_modules")
    for package in packages:
        source = fetched("more-agents") / "node_modules" / package
        shutil.copytree(source, modules / package, copy_function=_link_or_copy)
    directory = _symlink(user, prefix / "bin" / name, f"../lib/node_modules/{program}")
    user.env["PATH"] = f"{directory}:{user.env['PATH']}"


def install_extra_agent(user: User, name: str) -> None:
    """Copilot CLI, pi or Qwen Code, in a conda environment with the newer Node that they need."""
    node = SOURCE / ".tools/node"
    if not (node / "bin/node").exists():
        pytest.skip("scripts/setup fetches Node 22 only where there is micromamba")
    prefix = user.mkdir(user.home / "envs/node")
    user.write(prefix / "conda-meta/history", "")
    modules = user.mkdir(prefix / "lib/node_modules")
    for library in (node / "lib").glob("*.so*"):
        _link_or_copy(library.resolve(), prefix / "lib" / library.name)
    packages = {
        "copilot": ["@github", "detect-libc"],
        "pi": ["@earendil-works/pi-coding-agent"],
        "qwen": ["@qwen-code", "@lydell"],
    }[name]
    source = fetched("extra-agents") / "node_modules"
    for package in packages:
        shutil.copytree(source / package, modules / package, copy_function=_link_or_copy)
    program = modules / ".bin" / os.readlink(source / ".bin" / name)
    directory = _symlink(user, prefix / "bin" / name, os.path.normpath(program))
    _link_or_copy(node / "bin/node", directory / "node")
    user.env["PATH"] = f"{directory}:{user.env['PATH']}"
