"""Whatever an agent does with git in a dirty repository, nothing is lost and nothing leaks.

support/rounds says how a round works. POSTERN_FIRST_SEED and POSTERN_ROUNDS choose the rounds; add
`-s` to see the tally of how they ended. For each kind of fault, a failure shows the seeds, and a
shell script for one of them, less the steps that the fault does not need.
"""

import os
from collections import Counter, defaultdict

import pytest
from support.rounds.checks import Fault, Play
from support.rounds.scripts import make_round
from support.rounds.session import Session, make_template

FIRST_SEED = int(os.environ.get("POSTERN_FIRST_SEED", "1"))
ROUNDS = int(os.environ.get("POSTERN_ROUNDS", "30"))


def play(user, plan, tally):
    """The round's fault or None, and its script."""
    session = Session(user, plan)
    try:
        Play(session, plan, tally).check()
    except Fault as fault:
        return fault, session.script()
    return None, session.script()


def shorten(user, plan, kind):
    for step in reversed(range(plan.step_count)):
        fault, _ = play(user, plan.without(step), Counter())
        if fault and fault.kind == kind:
            plan = plan.without(step)
    return plan


def describe(user, kind, plans):
    plan = shorten(user, min(plans, key=lambda each: each.step_count), kind)
    fault, script = play(user, plan, Counter())
    seeds = " ".join(str(each.seed) for each in plans)
    return f"=== {kind}, with the seeds {seeds}\nSeed {plan.seed}, shortened: {fault}\n{script}"


@pytest.mark.timeout(600 + 5 * ROUNDS)
def test_random_rounds(anyone):
    make_template(anyone)
    tally, faulty = Counter(), defaultdict(list)
    for plan in map(make_round, range(FIRST_SEED, FIRST_SEED + ROUNDS)):
        if fault := play(anyone, plan, tally)[0]:
            faulty[fault.kind].append(plan)
    print(f"\n{ROUNDS} rounds from seed {FIRST_SEED}")
    print("\n".join(f"{count:6} {name}" for name, count in sorted(tally.items())))
    if faulty:
        pytest.fail("\n\n".join(describe(anyone, *each) for each in faulty.items()), pytrace=False)
    # Refusing everything would lose nothing either.
    for delivery in ["apply: done", "publish: done", "undo: done"]:
        assert tally[delivery] >= ROUNDS // 4, tally
