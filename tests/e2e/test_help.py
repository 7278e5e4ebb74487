"""Each command's help, and the manual pages and completions that are made from it."""

import os
import pty
import re
import shlex
import subprocess

import completions
import manual
import pytest
from commands import LOCAL, REMOTE, read_tree
from support import SOURCE


@pytest.fixture(scope="module")
def trees(prefix):
    return [read_tree(prefix / "bin/postern", name) for name in (LOCAL, REMOTE)]


def leaves(tree):
    return [command for command in tree.walk() if not command.children]


def test_every_command_has_an_example_with_flags_that_it_takes(trees):
    assert all(tree.examples for tree in trees)
    shown = set()
    for command in leaves(trees[0]) + leaves(trees[1]):
        assert command.examples, f"data/examples.txt has no line for `{command.name}`"
        assert "?" not in command.usage
        known = {f"--{flag.name}" for flag in command.flags} | {"--server"}
        for example in command.examples:
            assert f"{example} ".startswith(f"{command.name} ")
            assert {w for w in shlex.split(example.split(" -- ")[0]) if w[0] == "-"} <= known
        shown |= set(command.examples)

    # So the walk has missed no command, and no line outlives its command.
    assert shown == set(re.findall("(?m)^postern.*", (SOURCE / "data/examples.txt").read_text()))


def test_a_mistake_with_a_server_points_to_the_help_for_a_server(anyone):
    said = anyone.postern("--server", "http://127.0.0.1:1", "ls", "--bogus", expect=2).stderr

    assert "see `postern --server URL ls --help`" in said


def test_the_manual_has_every_flag_and_example(trees):
    pages = manual.pages(*trees, "postern 1.0")

    groff = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n"]
    made = subprocess.run(groff, input="".join(pages.values()), capture_output=True, text=True)

    assert (made.returncode, made.stderr) == (0, "")
    shown = dict(zip(pages, re.split(r"(?m)^NAME$", made.stdout)[1:], strict=True))
    for top in trees[0].children + trees[1].children:
        assert f"postern-{top.word}(1)" in shown["postern.1"]
        page = " ".join(shown[f"postern-{top.word}.1"].split())
        for command in top.walk():
            flags = [f"--{f.name} {f.value} {f.help}" for f in command.flags if f.name != "help"]
            for text in flags + command.examples:
                assert " ".join(text.replace("`", "").split()) in page


# What is typed before a tab, and the last word after it.
TYPED = {
    "self": "selftest",
    "thread e": "exec",
    "secret ro": "rotate",
    "secret set NAME --mo": "--model",
    "thread new --nested": "--nested-namespaces",
    "run --registries lo": "locked",
    "run --registries=lo": "--registries=locked",
    "run --config only": "only-file",
    "run --title only": "only",
    "scan only": "only-file",
    "ls only": "only",
    "run -- only-pro": "only-program",
    "run -- only-program --nested": "--nested",
    "tok": "tok",
    "--server https://postern.test tok": "token",
    "--server=https://postern.test token new --exp": "--expires-in",
    "run --prom": "--prom",
    "run --server https://postern.test --prom": "--prompt",
    "worker --server https://postern.test --sl": "--slots",
}


def press_tab(user, shell, load):
    """Types each line at a terminal. `postern` is a function that notes its last word."""
    lines = [load, 'postern() { printf "%s\\n" "${@: -1}" >>words; }']
    lines += [f"postern {typed}\t" for typed in TYPED]
    ours, theirs = pty.openpty()
    with open(ours, "wb", buffering=0) as keyboard, open(theirs) as terminal:
        keyboard.write("\n".join([*lines, "exit\n"]).encode())
        streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
        process = user.start("setsid", "-wc", *shell, env={"TERM": "dumb"}, **streams)
        terminal.close()
        with pytest.raises(OSError):  # The shell has closed its end.
            while os.read(ours, 4096):
                pass
        process.wait()
    return (user.home / "words").read_text().splitlines()


def ask_fish(user, script):
    asked = "".join(f"; echo (complete -C 'postern {typed}')" for typed in TYPED)
    lines = user.call("fish", "--no-config", "-c", f"source {script}{asked}").stdout.splitlines()
    # Fish also offers what holds the letters anywhere.
    words = [line.split("\t")[0] for line in lines]
    typed = [text.split()[-1] for text in TYPED]
    return [new if new.startswith(old) else old for old, new in zip(typed, words, strict=True)]


@pytest.mark.parametrize("shell", completions.SHELLS)
def test_completion_in_the_real_shell(anyone, trees, shell):
    script = anyone.write(anyone.home / "functions/_postern", completions.script(shell, *trees))
    anyone.write(anyone.home / "only-file", "")
    program = anyone.write(anyone.home / "bin/only-program", "", 0o755)
    anyone.env["PATH"] += f":{program.parent}"

    if shell == "bash":
        words = press_tab(anyone, ["bash", "--norc"], f"source {script}")
    elif shell == "zsh":
        load = f"fpath+={script.parent}; autoload compinit; compinit -uD"
        words = press_tab(anyone, ["zsh", "-f"], load)
    else:
        words = ask_fish(anyone, script)

    assert dict(zip(TYPED, (word.rstrip("=") for word in words), strict=True)) == TYPED


def commands_in_the_docs():
    """From blocks of code and from running text, as far as a word of the shell's or a `--`."""
    for page in [SOURCE / "README.md", *SOURCE.glob("docs/*.md")]:
        text = page.read_text().replace("\\\n", " ").replace("\\|", "|")
        for shown in re.findall(r"(?m)(?:^ *|`|[$|;(] ?)postern ([a-z-][^`\n]*)", text):
            unquoted = re.sub(r"'[^']*'|\"[^\"]*\"", "TEXT", shown)
            # An agent's name stands for `run`, and what follows it is the agent's.
            ours = re.sub(r"^(--.* )?(?:claude|codex|gemini|opencode)\b.*", r"run \1", unquoted)
            yield page.name, re.split(r" -- | [#|<>&]|  ", ours)[0].split()


def test_the_docs_show_only_commands_and_flags_that_exist(trees):
    found, wrong = list(commands_in_the_docs()), []
    for page, words in found:
        flags = set(re.findall(r"(?<![\w-])--([a-z][\w-]*)", " ".join(words))) - {"server"}
        said = re.sub(r"^--server[ =]\S+ ?", "", " ".join(words)).split()
        # With $POSTERN_SERVER set, a server's commands need no flag.
        fits = False
        for command in trees:
            for word in said:
                command = next((x for x in command.children if x.word == word), None) or command
            known = {flag.name for each in command.walk() for flag in each.flags}
            is_named = command not in trees or not said or not said[0][0].islower()
            fits |= is_named and flags <= known | {"help", "version"}
        if not fits:
            wrong.append((page, " ".join(words)))
    assert wrong == [] and len(found) > 100
