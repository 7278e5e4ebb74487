"""Plays one round through the command line, and checks what must hold after any run."""

import json
import re
import subprocess
from collections import Counter
from pathlib import Path

from support.rounds.scripts import Round
from support.rounds.session import Session, markers, read_files, text_of

Result = subprocess.CompletedProcess[str]

KEPT_COMMITS = {"branch", "tag", "stash", "worktree", "detached"}
GATE_REFUSAL = "did not pass|gate refused"
# Refusals that lose nothing, by what their messages say.
FAIR_REFUSALS = {
    "cannot be separated": "cannot be separated",
    "only the user's work": "only work that you had not committed",
    "held back": "held back",
    "conflict": "conflict",
}


class Fault(Exception):
    def __init__(self, kind: str, detail: object) -> None:
        super().__init__(f"{kind}: {detail}")
        self.kind = kind


def forbid(found: object, kind: str) -> None:
    if found:
        raise Fault(kind, sorted(found) if isinstance(found, set) else found)


def output_of(result: Result, command: str) -> str:
    if result.returncode != 0:
        raise Fault(f"{command} failed", result.stderr)
    return result.stdout


def added_lines(patch: str) -> str:
    return "\n".join(line for line in patch.splitlines() if line.startswith("+"))


class Play:
    def __init__(self, session: Session, plan: Round, tally: Counter[str]) -> None:
        self.session = session
        self.postern = session.postern
        self.git = session.user.git
        self.plan = plan
        self.tally = tally
        self.before = session.state()
        self.ran = self.postern("run", "--", "sh", "-c", plan.agent_script())
        forbid(self.ran.returncode not in (0, 123) and self.ran.returncode, "the run failed")
        self.record = json.loads(self.postern("show", "--json").stdout)
        self.verdict = self.record["gate"]["verdict"]
        self.survivors = markers("RUN", self.ran.stdout)
        self.taken_from_upstream = markers("UPSTREAM", self.ran.stdout)
        self.in_diff = markers("RUN", added_lines(output_of(self.postern("diff"), "diff")))
        self.applied: set[str] = set()

    def check(self) -> None:
        self.check_run()
        self.check_publish()
        self.check_apply()
        if self.plan.forces:
            self.postern("apply", "--force")
            self.check_undo()
        self.check_work_is_kept()

    def changed_paths(self) -> set[str]:
        return {path for path, _ in self.session.state().items() ^ self.before.items()}

    def check_run(self) -> None:
        is_halfway = "HALFWAY" in self.ran.stdout
        self.tally[f"run: {self.verdict}{', left halfway' if is_halfway else ''}"] += 1
        forbid(is_halfway and self.verdict == "pass", "an operation left halfway passed")
        forbid(self.changed_paths(), "the run changed the user's files")
        status = {"pass": 0, "empty": 0, "refuse": 123}.get(self.verdict)
        forbid(self.ran.returncode != status and self.verdict, "run and show differ in verdict")
        has_cause = self.plan.plants or is_halfway or "NESTED" in self.ran.stdout
        if self.verdict == "refuse" and not has_cause:
            raise Fault("the gate refused what is not the run's", self.record["gate"]["findings"])
        self.check_claim_of_nothing(self.ran)

    def check_claim_of_nothing(self, result: Result) -> None:
        is_claimed = re.search(r"changed +nothing$", result.stderr, re.MULTILINE)
        forbid(is_claimed and self.survivors, '"changed nothing" is false')

    def outcome(self, command: str, result: Result) -> str:
        """Counts how a delivery ended, which must agree with the verdict."""
        self.check_claim_of_nothing(result)
        is_refused = result.returncode != 0 and bool(re.search(GATE_REFUSAL, result.stderr))
        if is_refused != (self.verdict == "refuse"):
            fair = result.returncode == 1 and self.verdict == "refuse"
            forbid(not fair and self.verdict, f"{command} and show differ in verdict")
        reasons = [name for name, words in FAIR_REFUSALS.items() if words in result.stderr]
        if self.verdict != "pass":
            outcome = "refused by the gate" if self.verdict == "refuse" else "no change"
        elif result.returncode == 0:
            outcome = "done, but for what was held back" if "held back" in reasons else "done"
        elif "only to work that you had not committed" in result.stderr and not self.in_diff:
            outcome = "only the user's work"
        elif result.returncode == 1 and reasons:
            outcome = reasons[0]
        else:
            raise Fault(f"{command} failed", result.stderr)
        self.tally[f"{command}: {outcome}"] += 1
        return outcome

    def check_publish(self) -> None:
        origin = self.session.origin
        outcome = self.outcome("publish", self.postern("publish", "--branch=published"))
        exists = bool(self.git(origin, "branch", "--list", "published"))
        forbid(exists != (outcome == "done") and outcome, "publish did not do what it said")
        if not exists:
            return
        commits = self.read_commits(origin, "published", "main")
        upstream = self.git(origin, "rev-list", "main").split()
        inherited: dict[str, set[str]] = {}
        for commit, (parents, text) in commits.items():
            forbid(markers("USER", text), "the user's uncommitted work was published")
            forbid(self.plan.secret in text and commit, "a secret was published")
            has = markers("UPSTREAM", text)
            inherited[commit] = set().union(*(inherited[parent] for parent in parents))
            if commit in upstream:
                inherited[commit] |= has
            added = has - inherited[commit] - self.taken_from_upstream
            forbid(added, "upstream's work was published as the run's")
        _, text = commits[self.git(origin, "rev-parse", "published")]
        forbid(self.in_diff - markers("RUN", text), "publish left out a part of the diff")

    def read_commits(self, repo: Path, *tips: str) -> dict[str, tuple[list[str], str]]:
        """Parents first: each commit's parents, and the lines of its files that matter."""
        listing = self.git(repo, "rev-list", "--reverse", "--topo-order", "--parents", *tips)
        parents = {ids[0]: ids[1:] for ids in map(str.split, listing.splitlines())}
        patterns = ["-e", "^[A-Z]*-[0-9]*$", "-e", self.plan.secret]
        found = self.git(repo, "grep", *patterns, *parents, expect=None).splitlines()
        return {
            commit: (parents[commit], "\n".join(x for x in found if x.startswith(commit)))
            for commit in parents
        }

    def check_apply(self) -> None:
        outcome = self.outcome("apply", self.postern("apply"))
        before, after = text_of(self.before), text_of(self.session.state())
        forbid(markers("USER", before) - markers("USER", after), "apply lost the user's work")
        forbid(self.plan.secret in after and outcome, "a secret was applied")
        brought = markers("UPSTREAM", after) - self.taken_from_upstream
        forbid(brought, "apply brought upstream's work")
        forbid(self.changed_paths() & {".git/index"}, "apply changed the index")
        if outcome == "done":
            forbid(self.in_diff - markers("RUN", after), "apply left out a part of the diff")
        elif "held back" not in outcome:
            forbid(self.changed_paths(), "an apply that was refused changed files")
        self.applied = markers("RUN", after)
        self.check_undo()

    def check_undo(self) -> None:
        if self.changed_paths():
            output_of(self.postern("undo"), "undo")
            forbid(self.changed_paths(), "undo did not restore the tree")
            self.tally["undo: done"] += 1

    def check_work_is_kept(self) -> None:
        missing = self.survivors - self.applied - self.in_diff
        for number, item in enumerate(self.record.get("kept", [])):
            self.tally[f"kept: {item['kind']}"] += 1
            missing -= markers("RUN", self.retrieve(item["kind"], item["name"], number))
        if missing and self.postern("apply", "--force", "--branch=delivered").returncode == 0:
            commits = self.read_commits(self.session.project, "delivered")
            missing -= markers("RUN", "\n".join(text for _, text in commits.values()))
        # An earlier commit that cannot be separated from the user's work comes only as it was made.
        if missing and self.postern("apply", "--force", "--commits").returncode == 0:
            commits = self.read_commits(self.session.project, "HEAD")
            missing -= markers("RUN", "\n".join(text for _, text in commits.values()))
        forbid(missing, "the run's work was lost")

    def retrieve(self, kind: str, name: str, number: int) -> str:
        if kind in KEPT_COMMITS:
            return added_lines(output_of(self.postern("diff", "--ref", name), "diff --ref"))
        exports = self.session.user.mkdir(self.session.top / "exports")
        self.session.lines.append("mkdir -p ../exports")
        output_of(self.postern("export", "last", name, f"../exports/{number}"), "export")
        return text_of(read_files(exports))
