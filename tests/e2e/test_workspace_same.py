"""Git says the same inside a run as it does outside."""

import pytest

LOOK = """git status --porcelain; git diff; git diff --cached; git ls-files --stage
    git symbolic-ref -q HEAD || true; git rev-parse -q --verify HEAD || true"""
FILES = {name: f"{name}\n" * 9 for name in ["a", "b", "dir/c", "dir/deep/d", "other/e"]}
STATES = {
    "mixed": """echo 1 >>a; echo 2 >>dir/c; git add dir/c; echo 3 >new; rm b; git rm -q other/e
        echo 4 >'dir/odd "name"\né'""",
    "partly-staged": "echo 1 >>a; echo 1 >new; git add a new; echo 2 | tee -a a new",
    "staged-and-taken-back": "echo 1 >>a; git add a; git show HEAD:a >a",
    "staged-and-deleted": "echo 1 >dir/new; git add dir/new; rm dir/new",
    "uncached": "git rm -q --cached a dir/deep/d; echo 1 >>a",
    "renamed": "git mv dir moved; git mv a z; echo 1 >>z",
    "intent-to-add": "echo 1 >new; chmod +x new; git rm -q --cached a; git add -N new a",
    "modes": "chmod +x a b; git add b; git update-index --chmod=+x dir/c; ln -sf ../a other/e",
    "file-for-directory": "rm -r dir a; echo 1 >dir; mkdir a; echo 2 >a/file",
    "detached": "git checkout -q --detach; echo 1 >>a",
    "unborn": "git checkout -q --orphan fresh; git rm -q --cached b; echo 1 >>a",
    "sparse": "git sparse-checkout set dir; echo 1 >>dir/c; git add dir; echo 2 >>dir/c",
}


def outside(user, repo, script):
    return user.call("sh", "-ec", script, cwd=repo).stdout


def assert_same(user, repo, script=LOOK):
    # `git fsck` checks the index's checksum, and that each blob it names is there.
    seen = user.sh(f"{script}; git fsck --no-dangling >&2", cwd=repo).stdout
    assert seen == outside(user, repo, f"export GIT_OPTIONAL_LOCKS=0; {script}")


@pytest.mark.parametrize("state", STATES)
def test_uncommitted_work_is_as_it_is_outside(anyone, state):
    repo = anyone.repo(FILES)
    outside(anyone, repo, STATES[state])
    assert_same(anyone, repo)


def test_one_work_tree_with_three_indexes(user):
    repo = user.repo(FILES)
    for staging in ["true", "echo 1 >a; git add a", "echo 2 >a; git add a"]:
        outside(user, repo, f"{staging}; echo last >a")
        assert_same(user, repo)
