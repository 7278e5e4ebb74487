"""Learns Postern's commands and flags from its `--help`, which comes from its option tables."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

LOCAL = "postern"
REMOTE = "postern --server URL"

FLAG = re.compile(r"  (?:-(\w), )?--([\w-]+)(?:=(\S+))? +(\S.*)")
LISTED = re.compile(r"^  ([a-z]+(?: [a-z]+)?)  *([A-Z].*)$", re.MULTILINE)


@dataclass(frozen=True)
class Flag:
    name: str
    help: str
    value: str = ""  # Its placeholder; empty for a switch.
    letter: str = ""

    @property
    def choices(self) -> list[str]:
        """A placeholder such as `open|locked|none` lists them."""
        words = self.value.split("|")
        return [w for w in words if re.fullmatch("[a-z]+", w)] if len(words) > 1 else []

    @property
    def takes_file(self) -> bool:
        return names_file(self.value)


@dataclass
class Command:
    name: str  # With LOCAL or REMOTE in front.
    summary: str
    usage: str = ""  # Empty if it is only the first word of other commands.
    about: str = ""
    flags: list[Flag] = field(default_factory=list)
    examples: list[str] = field(default_factory=list)
    children: list["Command"] = field(default_factory=list)

    @property
    def word(self) -> str:
        return self.name.split()[-1]

    def walk(self) -> Iterator["Command"]:
        yield self
        for child in self.children:
            yield from child.walk()


def names_file(text: str) -> bool:
    return bool(re.search(r"\b(FILE|PATH|DIR)\b", text))


def ask(program: Path, *words: str) -> str:
    with tempfile.TemporaryDirectory() as home:
        return subprocess.check_output([program, *words], env={"HOME": home}, encoding="utf-8")


def read_help(program: Path, name: str) -> tuple[str, list[str]]:
    text, _, examples = ask(program, *name.split()[1:], "--help").partition("\nExamples:\n")
    return text, [line.strip() for line in examples.strip().splitlines()]


def read_flag(line: str) -> Flag:
    match = FLAG.fullmatch(line)
    if not match:
        raise ValueError(f"this line of help is no flag: {line}")
    letter, name, value, help = match.groups("")
    return Flag(name, help, value, letter)


def read_command(program: Path, name: str, summary: str = "") -> Command:
    text, examples = read_help(program, name)
    head, _, options = text.partition("\n\nHelp Options:\n")
    usage, _, about = head.removeprefix("Usage:").strip().partition("\n\n")
    flags = [read_flag(line) for line in options.splitlines() if line.startswith(" ")]
    command = Command(name, summary or about.split(".")[0], usage.strip(), about, flags, examples)
    if not usage.startswith(f"{name} "):
        # It shares the help of the command above it.
        return Command(name, "", flags=flags, examples=[e for e in examples if e.startswith(name)])
    forms = usage.partition("] ")[2].split(" | ")
    if len(forms) > 1 and all(form[0].islower() for form in forms):
        command.children = [read_command(program, f"{name} {form.split()[0]}") for form in forms]
    return command


def read_tree(program: Path, name: str) -> Command:
    """`name` is LOCAL or REMOTE."""
    text, examples = read_help(program, name)
    usage, _, rest = text.removeprefix("Usage: ").partition("\n\n")
    about = re.sub(r"\n{3,}", "\n\n", LISTED.sub("", rest)).strip()
    top = Command(name, about.split(".")[0], usage, about, examples=examples)
    for words, summary in LISTED.findall(rest):
        parent = top
        if " " in words:
            group = f"{name} {words.split()[0]}"
            if group not in [child.name for child in top.children]:
                top.children.append(Command(group, ""))
            parent = next(child for child in top.children if child.name == group)
        parent.children.append(read_command(program, f"{name} {words}", summary))
    for child in top.children:
        child.summary = child.summary or ", ".join(verb.word for verb in child.children)
    return top
