"""Writes the manual pages: postern(1), and one for each command with all of its forms."""

import re

from commands import Command


def escape(text: str) -> str:
    for plain, escaped in ("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("~", r"\(ti"), ("…", "..."):
        text = text.replace(plain, escaped)
    return r"\&" + re.sub("`([^`]*)`", r"\\fB\1\\fR", text)


def paragraphs(text: str) -> list[str]:
    return [escape(line) if line else ".PP" for line in text.splitlines()]


def page(name: str, summary: str, version: str, forms: list[Command], rest: list[str]) -> str:
    lines = [f'.TH {name.upper()} 1 "" "{version}" "Postern Manual"', ".nh", ".ad l"]
    lines += [".SH NAME", f"{name} \\- {summary[0].lower()}{summary[1:]}", ".SH SYNOPSIS"]
    for form in forms:
        lines += [escape(form.usage.replace(form.name, f"`{form.name}`", 1)), ".br"]
    lines[-1] = ".SH DESCRIPTION"
    lines += rest
    return "\n".join(lines) + "\n"


def examples(forms: list[Command]) -> list[str]:
    unique = dict.fromkeys(example for form in forms for example in form.examples)
    return [".SH EXAMPLES", *(line for example in unique for line in (escape(example), ".br"))][:-1]


def command_page(name: str, version: str, tops: list[Command]) -> str:
    forms = [form for top in tops for form in top.walk() if form.usage]
    lines = []
    for form in forms:
        lines += [f".SS {escape(form.name)}"] if len(forms) > 1 else []
        lines += paragraphs(form.about)
        for flag in form.flags:
            letter = f"`-{flag.letter}`, " if flag.letter else ""
            term = escape(f"{letter}`--{flag.name}` {flag.value}".rstrip())
            lines += [".TP", term, escape(flag.help)] if flag.name != "help" else []
    lines += [*examples(forms), ".SH SEE ALSO", ".BR postern (1)"]
    summary = tops[0].summary if tops[0].usage else f"Manage a server's {tops[0].word}s"
    return page(name, summary, version, forms, lines)


def pages(local: Command, remote: Command, version: str) -> dict[str, str]:
    """By the name of the file."""
    lines = paragraphs(local.about)
    grouped: dict[str, list[Command]] = {}
    for heading, tree in ("COMMANDS", local), ("COMMANDS WITH A SERVER", remote):
        lines += [f".SH {heading}", *(paragraphs(tree.about) if tree is remote else [])]
        for command in tree.children:
            grouped.setdefault(f"postern-{command.word}", []).append(command)
            lines += [".TP", f".BR postern\\-{command.word} (1)", escape(command.summary)]
    lines += examples([local, remote])
    made = {f"{name}.1": command_page(name, version, tops) for name, tops in grouped.items()}
    return made | {"postern.1": page("postern", local.summary, version, [local, remote], lines)}
