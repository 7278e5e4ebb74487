"""Writes each shell's completion: its template here, with a table of the commands put in."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from shlex import join, quote

from commands import LOCAL, REMOTE, Command, Flag, names_file

SERVER = Flag("server", "Act on this server", "URL")
TOP_FLAGS = [Flag("help", "List the commands"), Flag("version", "Print the version")]


def flatten(local: Command, remote: Command) -> Iterator[Command]:
    """With the flags that are taken before a command's own are parsed."""
    served = {command.name.replace(REMOTE, LOCAL) for command in remote.walk()}
    for command in [*local.walk(), *remote.walk()]:
        more = TOP_FLAGS if command is local else []
        if command.name.replace(REMOTE, LOCAL) in served:
            more = [*more, SERVER]
        yield replace(command, flags=command.flags + more)


def bash(command: Command) -> Iterator[str]:
    yield f"    {quote(command.name)})"
    yield f"        verbs={quote(' '.join(child.word for child in command.children))}"
    yield f"        flags={quote(' '.join(f'--{flag.name}' for flag in command.flags))}"
    values = [
        f"[--{flag.name}]={quote('FILE' if flag.takes_file else ' '.join(flag.choices))}"
        for flag in command.flags
        if flag.value
    ]
    yield f"        values=({' '.join(values)})"
    yield f"        operand={'FILE' if names_file(command.usage) else ''}"
    yield "        ;;"


def zsh_flag(flag: Flag) -> str:
    help = re.sub(r"([][\\])", r"\\\1", flag.help)
    if not flag.value:
        return f"--{flag.name}[{help}]"
    action = "_files" if flag.takes_file else f"({' '.join(flag.choices)})" if flag.choices else " "
    placeholder = flag.value.replace(":", r"\:")
    return f"*--{flag.name}=[{help}]:{placeholder}:{action}"


def zsh(command: Command) -> Iterator[str]:
    yield f"    {quote(command.name)})"
    yield f"        verbs=({join(f'{child.word}:{child.summary}' for child in command.children)})"
    yield f"        flags=({join(map(zsh_flag, command.flags))})"
    yield f"        operand={'FILE' if names_file(command.usage) else ''}"
    yield "        ;;"


def fish(command: Command) -> Iterator[str]:
    start = ["complete", "-c", "postern", "-n", f'__postern_is_at "{command.name}"']
    yield f"set -ga __postern_commands {quote(command.name)}"
    for child in command.children:
        yield join([*start, "-a", child.word, "-d", child.summary])
    for flag in command.flags:
        value = ["-rF"] if flag.takes_file else ["-xa", " ".join(flag.choices)]
        yield join([*start, "-l", flag.name, "-d", flag.help, *(value if flag.value else [])])
    if names_file(command.usage):
        yield join([*start, "-F"])


SHELLS: dict[str, Callable[[Command], Iterator[str]]] = {"bash": bash, "zsh": zsh, "fish": fish}


def script(shell: str, local: Command, remote: Command) -> str:
    table = [line for command in flatten(local, remote) for line in SHELLS[shell](command)]
    template = Path(__file__).with_name(f"template.{shell}").read_text()
    return re.sub(r"(?m)^ *# @TABLE@$", lambda _: "\n".join(table), template)
