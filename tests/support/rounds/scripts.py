"""From a seed to the steps of a round."""

import random
import string
from collections.abc import Callable
from dataclasses import dataclass, replace

from support.rounds import shell

PROTECTED = ".github/workflows/ci.yml"
SECRET_FILE = "key.txt"


@dataclass(frozen=True)
class Round:
    """Each step is a line of shell, and any of them can be left out."""

    seed: int
    setup: tuple[str, ...]
    agent: tuple[str, ...]
    secret: str
    forces: bool  # `apply --force` is tried and undone too

    @property
    def plants(self) -> bool:
        """Whether the run writes something that the gate refuses."""
        return any(PROTECTED in step or self.secret in step for step in self.agent)

    def setup_script(self) -> str:
        return "\n".join([shell.NEW_ROUND, shell.EDIT, *self.setup])

    def agent_script(self) -> str:
        return "\n".join([shell.AGENT + shell.UPSTREAM_GUARDS + shell.EDIT, *self.agent])

    @property
    def step_count(self) -> int:
        return len(self.setup + self.agent)

    def without(self, step: int) -> "Round":
        """Steps are counted through the set-up, and then the agent's."""
        rest = list(self.setup + self.agent)
        del rest[step]
        split = len(self.setup) - (step < len(self.setup))
        return replace(self, setup=tuple(rest[:split]), agent=tuple(rest[split:]))


class Author:
    """Makes up the steps of the one whose markers begin with `name`."""

    def __init__(self, name: str, dice: random.Random) -> None:
        self.name = name
        self.dice = dice
        self.count = 0

    def number(self) -> int:
        self.count += 1
        return self.count

    def marker(self) -> str:
        return f"{self.name}-{self.number()}"

    def pick(self, *choices: str) -> str:
        return self.dice.choice(choices)

    def tracked(self) -> str:
        return self.pick(*shell.TRACKED)

    def edit(self, file: str = "", place: int = 0) -> str:
        place = place or self.dice.choice(shell.PLACES)
        return f"edit {file or self.tracked()} {place} {self.marker()}"

    def new(self, file: str = "") -> str:
        file = file or f"{self.pick('', 'src/', 'docs/')}{self.name.lower()}{self.number()}.txt"
        return f"new {file} {self.marker()}"

    def work(self) -> str:
        return self.edit() if self.dice.random() < 0.65 else self.new()

    def ignored(self) -> str:
        return self.new(self.pick("build/out", "build/deep/out", "debug.log", "src/test.log"))

    def plant(self, secret: str) -> str:
        return self.pick(
            self.new(PROTECTED), f"{self.new(SECRET_FILE)}; echo {secret} >>{SECRET_FILE}"
        )


def upstream_steps(dice: random.Random, secret: str) -> list[str]:
    upstream = Author("UPSTREAM", dice)
    works = [upstream.work() for _ in range(dice.choice([0, 1, 1, 2]))]
    if dice.random() < 0.12:
        works.append(upstream.plant(secret))
    push = "git add -A; git commit -qm Upstream; git push -q origin HEAD:main; git switch -q main"
    return [f"git switch -qd origin/main; {work}; {push}" for work in works]


def history_steps(dice: random.Random) -> list[str]:
    steps = ["git switch -qc feature"] if dice.random() < 0.5 else []
    if dice.random() < 0.4:
        steps.append(f"{Author('UNPUSHED', dice).work()}; git add -A; git commit -qm Unpushed")
    return steps


def dirt_step(user: Author) -> str:
    file = user.tracked()
    return user.pick(
        user.edit(),
        user.edit(),
        f"{user.edit(file)}; git add {file}",
        f"{user.edit(file)}; git add {file}; {user.edit(file)}",
        f"{user.new('staged.txt')}; git add staged.txt",
        user.new("notes.txt"),
        user.new(),
        user.ignored(),
        user.pick(f"rm -f {file}", f"git rm -qf --ignore-unmatch {file}"),
        f"[ ! -f {file} ] || chmod +x {file}",
    )


class Agent(Author):
    def __init__(self, dice: random.Random) -> None:
        super().__init__("RUN", dice)
        self.branches = ["main", "feature"]

    def new_branch(self) -> str:
        self.branches.append(f"topic{self.number()}")
        return self.branches[-1]

    def any_file(self) -> str:
        return self.pick(*shell.TRACKED, "notes.txt", "staged.txt")

    def settle(self) -> str:
        """What the agent does if the step before has left a conflict."""
        return self.pick("resolve", "resolve", "abort", "stop")

    def change_files(self) -> str:
        return self.pick(
            *[self.work() for _ in range(5)],
            self.edit(self.any_file()),
            self.ignored(),
            self.pick(f"chmod +x {self.any_file()}", f"rm {self.any_file()}"),
        )

    def commit(self) -> str:
        file = self.tracked()
        return self.pick(
            f"{self.edit()}; git commit -am Work",
            f"{self.work()}; git add -A; git commit -m Work",
            f"{self.edit(file)}; git commit -m Work {file}",
            "git commit -m Staged",
            f"{self.edit()}; mine && git commit -a --amend -m Amended",
        )

    def change_index(self) -> str:
        return self.pick(
            f"git add {self.any_file()}",
            "git add -A",
            f"git rm --cached {self.any_file()}",
            f"{self.pick('git mv', 'mv')} {self.any_file()} moved{self.number()}.txt",
        )

    def move_head(self) -> str:
        return self.pick(
            f"git checkout {self.pick(*self.branches)} --",
            f"git checkout {self.pick(*self.branches)} --",
            f"git checkout {self.pick('-b', '-b', '-f -b')} {self.new_branch()} origin/main",
            f"git {self.pick('branch', 'checkout -b', 'checkout -b')} {self.new_branch()}",
            "git checkout --detach",
        )

    def stash(self) -> str:
        push, pop = self.pick("git stash", "git stash -u"), f"pop; {self.settle()}"
        return self.pick(push, pop, f"{push}; {self.pick(self.commit(), self.move_head())}; {pop}")

    def discard(self) -> str:
        return self.pick(
            f"mine && git reset --{self.pick('soft', 'mixed', 'hard')} HEAD~1",
            f"git reset --hard {self.pick('HEAD', 'origin/main')}",
            "git reset",
            f"git clean {self.pick('-fd', '-fdx')}",
        )

    def combine(self) -> str:
        command = self.pick(
            "git rebase origin/main",
            "git rebase --autostash origin/main",
            "git merge --no-edit origin/main",
            f"git merge --no-edit {self.pick(*self.branches)}",
        )
        return f"{command}; {self.settle()}"

    def conflict(self) -> str:
        file, place, side = self.tracked(), self.dice.choice(shell.PLACES), self.new_branch()
        theirs, ours = (f"{self.edit(file, place)}; git commit -m Side {file}" for _ in range(2))
        combine = f"git {self.pick('merge --no-edit', 'rebase')} {side}; {self.settle()}"
        return f"git checkout -b {side}; {theirs}; git checkout -; {ours}; {combine}"

    def worktree(self) -> str:
        path = f"{self.pick('.claude/worktrees/', '/tmp/')}worktree-{self.number()}"
        head = self.pick(f"-b {self.new_branch()}", "--detach")
        start = self.pick("HEAD", "HEAD", "origin/main")
        commit = f"{self.work()}; git add -A; git commit -m Elsewhere"
        work = self.pick(self.work(), commit, f"{commit}; {self.work()}")
        return f"git worktree add {head} {path} {start} && (cd {path}; {work})"

    def step(self) -> str:
        weights: dict[Callable[[], str], int] = {
            self.change_files: 8,
            self.commit: 7,
            self.change_index: 3,
            self.move_head: 5,
            self.stash: 3,
            self.discard: 3,
            self.combine: 4,
            self.conflict: 1,
            self.worktree: 2,
        }
        return self.dice.choices(list(weights), list(weights.values()))[0]()


def make_secret(dice: random.Random) -> str:
    tail = "".join(dice.choices(string.ascii_letters + string.digits, k=93))
    return "-".join(["sk", "ant", "api03", tail + "AA"])


def make_round(seed: int) -> Round:
    dice = random.Random(seed)
    user, agent, secret = Author("USER", dice), Agent(dice), make_secret(dice)
    setup = upstream_steps(dice, make_secret(dice)) + history_steps(dice)
    setup += [dirt_step(user) for _ in range(dice.choice([0, 1, 2, 2, 3, 4]))]
    steps = [agent.step() for _ in range(dice.randint(1, 8))]
    if dice.random() < 0.1:
        steps.insert(dice.randrange(len(steps)), agent.plant(secret))
    return Round(seed, tuple(setup), tuple(steps), secret, forces=dice.random() < 0.25)
