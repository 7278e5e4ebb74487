"""--live: edits go both ways as they are made."""

import json
import os
import random
import re
import select
import signal
import sys
import time

import pytest
from support import processes
from support.edge import made_up_key
from support.live import LiveRun
from support.trees import contents, last_change
from support.waiting import until

LINES = "".join(f"line {n}\n" for n in range(1, 21))


def await_text(path, text):
    until(lambda: path.exists() and text in path.read_text())


def await_notice(run, words):
    """Returns the line of Postern's stderr that has the words."""
    said = b""
    while not (found := re.search(f".*{re.escape(words)}.*\n", said.decode())):
        assert select.select([run.process.stderr], [], [], 60)[0], said
        said += os.read(run.process.stderr.fileno(), 1)
    return found[0]


def test_edits_go_both_ways_and_one_undo_takes_back_all_of_the_runs(user):
    repo = user.repo({"text": LINES, "old": "old\n", ".gitignore": "build/\n"})
    run = LiveRun(user, "--live", cwd=repo)
    run.do("sed -i 's/line 2$/first/' text; mkdir -p build new/deep; echo x > build/x")
    await_text(repo / "text", "first")
    run.do("sed -i 's/first/second/' text; rm old; echo one > new/deep/file")
    await_text(repo / "new/deep/file", "one")
    user.call("sed", "-i", "s/line 19/by the user/", "text", cwd=repo)
    user.write(repo / "notes/mine", "mine\n")
    until(lambda: run.do("grep -c user text; cat notes/mine; true") == "1\nmine\n")
    run.do("echo last > new/deep/file")
    run.send("echo very last > end; exit 1")
    assert "is applied" in run.finish(expect=1)

    both = LINES.replace("line 19", "by the user")
    mine = {".gitignore": b"build/\n", "notes/mine": b"mine\n"}
    assert contents(repo) == mine | {
        "text": both.replace("line 2\n", "second\n").encode(),
        "new/deep/file": b"last\n",
        "end": b"very last\n",
    }
    assert last_change(user) == ["A end", "A new/deep/file", "D old", "M text"]
    assert "4 files" in user.postern("undo", cwd=repo).stderr
    assert contents(repo) == mine | {"text": both.encode(), "old": b"old\n"}


def test_an_undo_ends_it_until_it_is_started_again(anyone):
    repo = anyone.repo()
    run = LiveRun(anyone, cwd=repo)
    run.do("echo one > a")
    anyone.postern("sync", "--live", run.id)
    await_text(repo / "a", "one")
    assert "--live has ended" in anyone.postern("undo", run.id).stderr
    run.do("echo two > a")
    run.finish()
    assert not (repo / "a").exists()


def test_the_user_is_told_if_it_dies_and_can_start_it_again(anyone):
    repo = anyone.repo()
    run = LiveRun(anyone, "--live", cwd=repo)
    os.kill(processes.named(run.process.pid, "postern-sync"), signal.SIGKILL)
    await_notice(run, f"postern sync --live {run.id}")
    run.do("echo one > a")
    anyone.postern("sync", "--live", run.id)
    await_text(repo / "a", "one")


WAITING = {
    "a protected path": ("mkdir .github; echo x > .github/ci", ".github/ci", "the gate did not"),
    "a secret": ('echo "$API_TOKEN" > leak', "leak", "the gate did not"),
    "a hook": ("mkdir hooks; echo x > hooks/pre-commit", "hooks/pre-commit", "hooks, settings"),
    "an ignore rule": ("echo > .gitignore", ".gitignore", "ignore rules"),
    "a rule for a later file": ("echo local > .gitignore", ".gitignore", "ignore rules"),
    "an exception": ("mkdir d; echo '!later' > d/.gitignore", "d/.gitignore", "ignore rules"),
    "a filter": ("rm .gitattributes", ".gitattributes", "attributes"),
    "uncommitted work": ("rm draft", "draft", "would destroy"),
    "an ignored file": ("echo x > local; git add -f local", "local", "conflicts"),
}


@pytest.mark.parametrize(("script", "path", "why"), WAITING.values(), ids=WAITING)
def test_what_cannot_be_applied_waits_and_is_announced_and_the_rest_goes_on(
    anyone, script, path, why
):
    repo = anyone.repo({".gitignore": "local\nlater\n", ".gitattributes": "locked filter=lock\n"})
    anyone.git(repo, "config", "core.hooksPath", "hooks")
    for name in ["draft", "local"]:
        anyone.write(repo / name, "mine\n")
    before = contents(repo)
    run = LiveRun(
        anyone, "--live", "--env", "API_TOKEN", cwd=repo, env={"API_TOKEN": made_up_key()}
    )
    run.do(f"{script}; echo one > fine")
    assert why in await_notice(run, f"the run's edit of {path} is not in your work tree")
    await_text(repo / "fine", "one")
    run.do("echo two > fine")
    await_text(repo / "fine", "two")
    assert path in run.process.communicate(timeout=90)[1]
    assert contents(repo) == before | {"fine": b"two\n"}
    assert anyone.record(run.id)["sync"]["to_user"][0]["path"] == path


def test_a_new_ignore_rule_is_applied_and_an_ignored_file_stays_on_its_side(anyone):
    repo = anyone.repo({".gitignore": "a\nb\n"})
    run = LiveRun(anyone, "--live", cwd=repo)
    run.do("sed -i '1a .env' .gitignore")
    await_text(repo / ".gitignore", "a\n.env\nb\n")
    for name in [".env", "plain"]:
        anyone.write(repo / name, "mine\n")
    until(lambda: "plain" in run.do("ls"))
    run.fails("cat .env")


def test_nothing_crosses_while_the_user_is_on_another_branch(anyone):
    repo = anyone.repo()
    anyone.git(repo, "switch", "-qc", "other", env={"GIT_COMMITTER_DATE": "2020-01-01 00:00"})
    anyone.commit(repo, {"elsewhere": "x\n"})
    anyone.git(repo, "switch", "-q", "main")
    run = LiveRun(anyone, "--live", cwd=repo)
    run.do("echo one > a")
    await_text(repo / "a", "one")
    anyone.git(repo, "switch", "-q", "other")
    run.do("echo two > a")
    await_notice(run, "syncing has paused: your work tree is on other")
    assert (repo / "a").read_text() == "one\n"
    run.fails("cat elsewhere")
    anyone.git(repo, "switch", "-q", "main")
    await_text(repo / "a", "two")


def test_a_stash_of_the_users_takes_nothing_from_the_run(anyone):
    repo = anyone.repo()
    run = LiveRun(anyone, "--live", cwd=repo)
    run.do("echo helper > helper")
    await_text(repo / "helper", "helper")
    anyone.git(repo, "stash", "-u")
    await_notice(run, "you have made a stash")
    run.do("cat helper > main")
    anyone.git(repo, "stash", "pop")
    await_text(repo / "main", "helper")
    assert last_change(anyone) == ["A helper", "A main"]


def test_an_undo_that_conflicts_with_an_early_apply_changes_nothing(anyone):
    repo = anyone.repo()
    run = LiveRun(anyone, "--live", cwd=repo)
    for name in ["early", "late"]:
        run.do(f"echo run > {name}")
        await_text(repo / name, "run")
    run.finish()
    anyone.write(repo / "early", "mine\n")
    before = contents(repo)
    assert "nothing was changed" in anyone.postern("undo", run.id, expect=1).stderr
    assert contents(repo) == before
    anyone.postern("undo", "--force", run.id)
    assert contents(repo) == {"hello.txt": b"hello\n", "early.edited": b"mine\n"}


def test_a_file_that_the_user_has_open_for_writing_is_not_replaced(anyone):
    repo = anyone.repo({"text": LINES})
    run = LiveRun(anyone, "--live", cwd=repo)
    with open(repo / "text", "a") as editor:
        run.do("sed -i 's/line 2$/by the run/' text; echo x > other")
        await_text(repo / "other", "x")
        editor.write("by the user\n")
    await_text(repo / "text", "by the run")
    assert (repo / "text").read_text().endswith("by the user\n")


SLOT, SLOTS, FILES = 64, 300, 3
EMPTY = "".join(f"{'.' * 15}\n{f'below {n}':<47}\n" for n in range(2 * SLOTS))
# Each edit fills a line of its own in a shared file, in place, or makes a file. It is reported once
# it is made.
EDITOR = f"""
import json
import os, random, sys, time
who, seed = sys.argv[1:]
chance = random.Random(seed + who)
for n in range({SLOTS}):
    mark = f"{{who}}-{{n:03}}"
    if chance.random() < 0.2:
        with open(mark, "w") as file:
            file.write(mark + "\\n")
    else:
        with open(f"shared{{chance.randrange({FILES})}}", "r+") as file:
            file.seek({SLOT} * (2 * n + (who == "run")))
            file.write(mark)
    print(mark, flush=True)
    time.sleep(chance.expovariate(40))
time.sleep(600)
"""


def newest_record(user):
    return max(user.state.glob("runs/*/record.json"))


def play_and_kill(user, seed):
    chance = random.Random(seed)
    repo = user.repo({f"shared{n}": EMPTY for n in range(FILES)}, name=f"round{seed}")
    editor = [sys.executable, "-c", EDITOR]
    run = user.start("postern", "run", "--live", "--", *editor, "run", seed, cwd=repo)
    marks = [run.stdout.readline().strip()]
    mine = user.start(*editor, "user", seed, cwd=repo)
    if seed % 2:  # however slow the machine, some kills come after edits have crossed
        until(lambda: "time" in json.loads(newest_record(user).read_text()).get("sync", {}))
        until(lambda: list(repo.glob("run-*")))
    time.sleep(chance.uniform(0.1, 1.5))
    victims = processes.Deaths([run.pid, *processes.descendants(run.pid)])
    if chance.random() < 0.7:
        victims.cause()
    os.kill(run.pid, signal.SIGKILL)
    assert victims.all_within(60)
    marks += run.communicate()[0].split()
    mine.terminate()
    marks += mine.communicate()[0].split()

    patch = user.postern("diff", cwd=repo).stdout
    assert "\n+user-" not in patch and "\n-user-" not in patch, seed
    user.postern("apply", cwd=repo)
    found = b"\n".join(contents(repo).values()).decode()
    assert [mark for mark in marks if found.count(mark) != 1] == [], seed


@pytest.mark.parametrize("rounds", [6, pytest.param(60, marks=pytest.mark.exhaustive)])
def test_killed_at_random_moments_no_edit_of_either_side_is_lost(user, rounds):
    for seed in range(rounds):
        play_and_kill(user, seed)
