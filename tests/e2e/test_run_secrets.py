"""The secrets that a run could read are kept, sealed, for every later check."""

import json
import secrets

import pytest
from support import processes
from support.store import files_that_hold, key_dir


@pytest.fixture
def password():
    """No rule of the scanner finds it."""
    return "light blue " + secrets.token_hex(3)


def interrupt(user, repo, script, password):
    flags = ["--env", f"MY_PASSWORD={password}"]
    script += "; echo up; sleep 99"
    run = user.start("postern", "run", *flags, "--", "sh", "-c", script, cwd=repo)
    assert run.stdout.readline() == "up\n"
    processes.kill_with_descendants(run)


def codes(record):
    return [finding["code"] for finding in record["gate"]["findings"]]


@pytest.mark.parametrize(
    ("text", "verdict"), [("$MY_PASSWORD", "refuse"), ("light blue", "pass")], ids=["leak", "twin"]
)
def test_an_interrupted_run_is_searched_for_its_secrets(anyone, password, text, verdict):
    interrupt(anyone, anyone.repo(), f"echo {text} >new", password)
    anyone.postern("secret", "rotate")
    record = anyone.record()
    assert (record["gate"]["verdict"], record["secrets_unchecked"]) == (verdict, False)
    assert codes(record) == (["gate_secret"] if verdict == "refuse" else [])


def test_the_values_are_sealed_and_go_with_the_run(user, password):
    repo = user.repo()
    user.sh("true", "--env", "COLOUR=blue", cwd=repo)
    assert not key_dir(user).exists()
    user.sh("echo 1 >new", "--env", f"MY_PASSWORD={password}", cwd=repo)
    assert len(list(user.state.rglob("secrets.json"))) == 1
    assert files_that_hold(password, user.home) == []
    user.postern("rm", "last")
    assert not list(user.state.rglob("secrets.json"))


def test_without_the_key_there_is_no_pass_until_it_is_restored(anyone, project, clone, password):
    interrupt(anyone, clone, "echo work >new", password)
    aside = key_dir(anyone).rename(anyone.home / "aside")
    assert "unchecked" in anyone.postern("ls").stdout
    assert anyone.record()["gate"]["verdict"] == "error"
    assert "could read are not available" in anyone.postern("show").stdout
    for command in [["apply"], ["apply", "--force"], ["apply", "--branch", "b"], ["publish"]]:
        anyone.postern(*command, cwd=clone, expect=1)
    assert not (clone / "new").exists()
    assert not project.pulls
    assert "+work\n" in anyone.postern("diff").stdout
    anyone.postern("recover", expect=2)

    aside.rename(key_dir(anyone))
    anyone.postern("recover")
    anyone.postern("publish", cwd=clone)
    assert len(project.pulls) == 1


def test_another_runs_values_do_not_open(anyone, password):
    repo = anyone.repo()
    anyone.sh("true", "--env", "MY_PASSWORD=something-else", cwd=repo)
    interrupt(anyone, repo, "echo $MY_PASSWORD >new", password)
    first, second = sorted(anyone.state.rglob("secrets.json"))
    second.write_bytes(first.read_bytes())
    assert anyone.record()["gate"]["verdict"] == "error"


@pytest.mark.parametrize("flag", ["--title", "--body-file"])
def test_later_text_is_searched_before_it_is_stored(anyone, project, clone, password, flag):
    def text(words):
        return words if flag == "--title" else anyone.write(anyone.top / "body", words)

    anyone.sh("echo work >new", "--env", f"MY_PASSWORD={password}", cwd=clone)
    refused = anyone.postern("publish", flag, text(f"Use {password}"), cwd=clone, expect=1)
    assert "MY_PASSWORD" in refused.stderr
    assert files_that_hold(password, anyone.state) == []
    assert not project.pulls
    anyone.postern("publish", flag, text("Use light blue"), cwd=clone)
    assert len(project.pulls) == 1


def test_a_run_that_passed_needs_its_values_only_for_new_text(anyone, project, clone, password):
    anyone.sh("echo work >new", "--env", f"MY_PASSWORD={password}", cwd=clone)
    next(anyone.state.rglob("secrets.json")).unlink()
    refused = anyone.postern("publish", "--title", "A title", cwd=clone, expect=2)
    assert "cannot be checked" in refused.stderr
    anyone.postern("publish", cwd=clone)
    assert len(project.pulls) == 1


def test_a_stored_pass_without_the_secrets_is_not_published(anyone, project, clone):
    anyone.sh("echo work >new", cwd=clone)
    (path,) = anyone.state.glob("runs/*/record.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"secrets_unchecked": True}))
    assert "was not checked" in anyone.postern("publish", cwd=clone, expect=1).stderr
    assert not project.pulls


def test_a_follow_up_is_searched_for_a_variables_earlier_value(anyone, password):
    repo = anyone.repo()
    anyone.sh("echo $MY_PASSWORD >new", "--env", f"MY_PASSWORD={password}", cwd=repo, expect=123)
    again = ["--continue", "--env", "MY_PASSWORD=something-else"]
    anyone.sh("echo more >other", *again, cwd=repo, expect=123)
    assert codes(anyone.record()) == ["gate_secret"]
    anyone.sh("rm new", *again, cwd=repo)


def test_a_run_whose_values_cannot_be_kept_says_so_and_is_checked(anyone, password):
    anyone.write(key_dir(anyone), "not a directory")
    flags = ["--env", f"MY_PASSWORD={password}"]
    result = anyone.sh("echo $MY_PASSWORD >new", *flags, cwd=anyone.repo(), expect=123)
    assert "its secrets cannot be kept" in result.stderr
