"""Random days of a user and a live run that edit the same files, use git, apply and sync."""

import random
import re

import pytest
from support.live import LiveRun
from support.trees import contents

STEPS = 30
FILES = 2
# Each edit replaces a line of its own, far enough from the others to merge.
TEXT = "".join(f"slot {n}\n-\nbetween {n}\n-\n" for n in range(STEPS))
COMMIT = "git add -A; git commit -qm Work --allow-empty"
RUNS_GIT = [
    COMMIT,
    "git switch -qc b{step}",
    f"{COMMIT}; git switch -q main",
    "git stash -qu",
    "git stash pop -q || git reset -q --hard",
    "git merge -q --no-edit - || git merge --abort",
    "git commit -q --amend -am Amended",
]


def edit(chance, who, step):
    if chance.random() < 0.3:
        return f"echo {who}_{step}_end > {who}{step}"
    return f"sed -i 's/^slot {step}$/{who}_{step}_end/' file{chance.randrange(FILES)}"


def marks(who, text):
    return set(re.findall(rf"{who}_\d+_end", text))


def play(user, seed):
    chance = random.Random(seed)
    repo = user.repo({f"file{n}": TEXT for n in range(FILES)}, name=f"day{seed}")
    origin = user.home / f"origin{seed}.git"
    user.git(user.home, "clone", "-q", "--bare", repo, origin)
    user.git(repo, "remote", "add", "origin", origin)
    run = LiveRun(user, cwd=repo)
    mine = set()

    def in_work_tree(who):
        return marks(who, b"\n".join(contents(repo).values()).decode())

    def postern(*words):
        done = user.postern(*words, run.id, cwd=repo, expect=None)
        print("postern", *words, "gave", done.returncode)
        assert done.returncode in [0, 1] and "could not" not in done.stderr, done.stderr
        assert in_work_tree("user") == mine
        return done

    for step in range(STEPS):
        kind = chance.choices(["run", "git", "user", "commit", "apply", "sync"], [4, 3, 4, 1, 3, 3])
        if kind[0] in ["apply", "sync"]:
            postern(kind[0])
        elif kind[0] in ["run", "git"]:
            script = edit(chance, "run", step) if kind == ["run"] else chance.choice(RUNS_GIT)
            print("run:", script := script.format(step=step))
            run.do(f"{script}; true")
        else:
            print("user:", script := edit(chance, "user", step) if kind == ["user"] else COMMIT)
            user.call("sh", "-ec", script, cwd=repo)
            mine |= marks("user", script)

    theirs = marks("run", run.do("cat *"))
    run.finish(expect=None)
    if postern("publish", "--no-pr").returncode == 0:
        assert not marks("user", user.git(origin, "log", "-p", "--all"))
    if postern("apply").returncode == 0:
        assert theirs <= in_work_tree("run")


@pytest.mark.parametrize(
    "seed", [*range(8), *(pytest.param(n, marks=pytest.mark.exhaustive) for n in range(8, 100))]
)
def test_no_edit_is_lost_and_none_of_the_users_is_published(anyone, seed):
    play(anyone, seed)
