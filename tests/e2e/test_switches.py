"""A value that is given to a switch is honoured or refused, and never dropped."""

import json
import subprocess

import pytest
from commands import LOCAL, REMOTE, read_tree
from support import SOURCE

# No request is made: each command stops at its options.
SERVER = "http://127.0.0.1:1"


@pytest.fixture(scope="module")
def switches(prefix):
    """Each switch that `--help` shows, with the words of its command."""
    return [
        (command.name.replace("URL", SERVER).split()[1:], flag)
        for name in (LOCAL, REMOTE)
        for command in read_tree(prefix / "bin/postern", name).walk()
        for flag in command.flags
        if not flag.value
    ]


def test_every_switch_refuses_false(anyone, switches):
    for words, flag in switches:
        result = anyone.postern(*words, f"--{flag.name}=false", expect=None)
        said = "Unknown option" if flag.name == "help" else f"--{flag.name} is a switch"
        assert said in result.stderr, (words, flag.name)
        assert (result.returncode, result.stdout) in [(2, ""), (125, "")], (words, flag.name)
    found = {(words[0], flag.name) for words, flag in switches}
    assert {("serve", "new-token"), ("ui", "no-open"), ("--server", "push")} <= found


def test_a_letter_takes_no_value(anyone, switches):
    letters = [(words, flag.letter) for words, flag in switches if flag.letter not in ("", "h")]
    assert (["trust"], "y") in letters
    for words, letter in letters:
        result = anyone.postern(*words, f"-{letter}=false", expect=None)
        assert result.returncode in (2, 125) and "Unknown option" in result.stderr, words


@pytest.mark.parametrize("value", ["", "0", "no", "off", "False", "true=false", "1"])
def test_other_values_are_refused(anyone, value):
    said = anyone.postern("ls", f"--json={value}", expect=2).stderr
    assert f'--json is a switch, and cannot be set to "{value}"' in said


@pytest.mark.parametrize(
    "words",
    ["thread ls --json false", "rm --json false last", "run --no-repo --push false -- true"],
)
def test_false_as_the_next_word_is_refused(anyone, words):
    result = anyone.postern(*words.split(), expect=125 if words.startswith("run") else 2)
    assert 'is a switch, and cannot be set to "false"' in result.stderr


def test_false_alone_is_a_command(anyone):
    anyone.postern("run", "--no-repo", "false", expect=1)


def test_true_is_honoured(anyone):
    assert json.loads(anyone.postern("ls", "--json=true").stdout) == []


def test_force_false_does_not_apply_a_refused_change(anyone):
    repo = anyone.repo({".github/ci.yml": "old\n"})
    anyone.sh("echo new >.github/ci.yml", cwd=repo, expect=123)

    for words in (["--force=false"], ["last", "--force=false"], ["--force", "false"]):
        anyone.postern("apply", *words, cwd=repo, expect=2)

    assert (repo / ".github/ci.yml").read_text() == "old\n"
    assert "forced" not in anyone.record()
    anyone.postern("apply", "--force=true", cwd=repo)
    assert (repo / ".github/ci.yml").read_text() == "new\n"


def test_push_false_does_not_let_a_run_push(anyone, clone):
    script = "git commit -q --allow-empty -m Work; git push -q origin HEAD:refs/heads/work"

    anyone.sh(script, "--push=false", "--push-branch=work", cwd=clone, expect=125)

    assert anyone.postern("ls", "--json").stdout.strip() == "[]"
    anyone.sh(script, "--push=true", "--push-branch=work", cwd=clone)


def test_nested_namespaces_false_does_not_allow_them(anyone):
    script = "unshare --user echo nested"

    assert anyone.sh(script, "--nested-namespaces=false", expect=125).stdout == ""
    assert anyone.sh(script, "--nested-namespaces=true").stdout == "nested\n"


@pytest.mark.parametrize("separator", [[], ["--"]])
def test_the_words_of_the_command_are_left_alone(anyone, separator):
    run = anyone.postern("run", "--no-repo", *separator, "echo", "--push=false")
    assert run.stdout == "--push=false\n"


def test_values_and_operands_that_look_like_switches_are_left_alone(anyone):
    anyone.write(anyone.home / "--json=false", "text\n")

    assert "no secret in 1 file" in anyone.postern("scan", "--", "--json=false").stdout
    anyone.postern("run", "--no-repo", "--report", "--push=false", "true")
    assert (anyone.home / "--push=false").exists()
    # The word after a value is an option again, even if that value is "--".
    said = anyone.postern("run", "--report", "--", "--push=false", "true", expect=125).stderr
    assert "--push is a switch" in said


@pytest.mark.parametrize("function", ["g_option_context_parse", "g_option_context_parse_strv"])
def test_no_other_code_can_call_the_parser_of_glib(tmp_path, function):
    source = tmp_path / "main.c"
    source.write_text(f"#include <glib.h>\nvoid *kept = {function};\nint main(void) {{}}\n")
    glib = subprocess.check_output(["pkg-config", "--cflags", "--libs", "glib-2.0"], text=True)
    build = ["cc", source, "-o", tmp_path / "main", *glib.split()]

    banned = [*build, "-include", SOURCE / "src/base/banned.h"]
    assert (
        "banned_use_command_parse" in subprocess.run(banned, capture_output=True, text=True).stderr
    )
    subprocess.run(build, check=True)
