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
    "intent-then-deleted": """touch empty; git add empty; git commit -qm Empty
        echo 1 >new; git add -N new; rm new empty""",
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


def test_a_staged_file_outside_a_sparse_checkout_is_not_taken_for_deleted(anyone):
    repo = anyone.repo(FILES)
    outside(anyone, repo, "echo 1 >>other/e; git add other; git sparse-checkout set dir")
    assert not (repo / "other").exists()
    assert_same(anyone, repo)


def test_untracked_files_outside_a_sparse_checkout_come_and_go(user):
    repo = user.repo(FILES)
    look = f"{LOOK}; find * -type f | sort"
    outside(user, repo, "git sparse-checkout set dir; mkdir notes; echo 1 >notes/draft")
    for script in ("true", "true", "echo 1 >>a", "rm -r notes"):
        outside(user, repo, script)
        assert_same(user, repo, look)
        assert user.record()["gate"]["verdict"] == "empty"


def test_sha256(anyone):
    anyone.env["GIT_DEFAULT_HASH"] = "sha256"
    repo = anyone.repo(FILES)
    outside(anyone, repo, f"{STATES['partly-staged']}; echo 1 >later; git add -N later")
    assert_same(anyone, repo)


def test_a_commit_inside_takes_what_is_staged_and_no_more(anyone):
    repo = anyone.repo(FILES)
    outside(anyone, repo, "echo 1 >>dir/deep/d; git add dir; echo 2 | tee -a dir/deep/d other/e n")
    assert_same(anyone, repo, "git write-tree")


def test_files_that_the_user_left_alone_are_not_read_by_git_inside(anyone):
    repo = anyone.repo(FILES)
    outside(anyone, repo, "echo 1 >>a; echo 2 >>b; git add b")
    # `diff-files` goes by the index's stat data alone.
    assert anyone.sh("git diff-files --name-only", cwd=repo).stdout == "a\n"


def test_an_unmerged_file_is_an_unstaged_edit_and_the_user_is_told(anyone):
    repo = anyone.repo(FILES)
    script = """git switch -qc side; echo 1 >a; echo 1 >b; git commit -qam side; git switch -q main
        echo 2 >a; git commit -qam main; git merge -q side || true"""
    outside(anyone, repo, script)
    result = anyone.sh("git status --porcelain; grep -c '^<<<' a", cwd=repo)
    assert result.stdout == " M a\nM  b\n1\n"
    assert "unmerged files as unstaged edits: a\n" in result.stderr


# Local and remote branches that have each gone their own way. What is marked GIVEN is on a ref that
# a run gets, and what is marked PRIVATE is not.
BRANCHES = """add() { echo "$2" >"$1"; git add "$1"; git commit -qm "Add $1"; }
    git branch -m trunk; git clone -q . ../clone
    add pushed GIVEN-origin-trunk; git tag v2
    git switch -qc their-name HEAD^; add shared GIVEN-upstream
    git switch -qc unrelated; add unrelated PRIVATE-remote-branch; git tag elsewhere
    cd ../clone; git fetch -q; add local GIVEN-trunk
    git switch -qc main HEAD^; add main PRIVATE-branch
    git switch -qc topic HEAD^; git branch -qu origin/their-name; add mine mine
    echo PRIVATE-stash >a; git stash -q
    echo GIVEN-staged >b; git add b; echo last >b
    echo ignored >.git/info/exclude; echo PRIVATE-ignored >ignored"""
MARKS = "git cat-file --batch-all-objects --batch | grep -aoE '(GIVEN|PRIVATE)-[a-z-]+' | sort -u"
REFS = "git for-each-ref --format='%(refname:short)'"
ALL_GIVEN = ["GIVEN-origin-trunk", "GIVEN-staged", "GIVEN-trunk", "GIVEN-upstream"]


def with_branches(user):
    outside(user, user.repo(FILES), BRANCHES)
    return user.home / "clone"


def test_the_default_branch_and_the_upstream_are_there_and_no_other_branch(user):
    repo = with_branches(user)
    script = """git status -sb; git diff trunk...; git diff origin/HEAD; git log @{u}.. --format=%H
        git log ..@{u} -p; git rev-parse trunk@{u}; git describe --tags origin/trunk"""
    assert_same(user, repo, script)
    assert user.sh(MARKS, cwd=repo).stdout.split() == ALL_GIVEN
    given = ["heads/topic", "heads/trunk", "remotes/origin/their-name", "remotes/origin/trunk"]
    assert user.record()["repository"]["refs"] == {
        f"refs/{name}": user.git(repo, "rev-parse", f"refs/{name}") for name in given
    }
    script = "git stash -q; git checkout -qb fix origin/trunk; cat pushed; git status -sb; git tag"
    assert user.sh(script, cwd=repo).stdout == "GIVEN-origin-trunk\n## fix...origin/trunk\nv2\n"


@pytest.mark.parametrize("flags", [("--tier", "public"), ("--profile", "review")], ids=str)
def test_a_public_run_or_a_review_gets_no_further_ref_or_staged_version(anyone, flags):
    repo = with_branches(anyone)
    assert anyone.sh(MARKS, cwd=repo).stdout.split() == ALL_GIVEN
    seen = anyone.sh(f"{MARKS}; {REFS}; git status --porcelain; cat b", *flags, cwd=repo).stdout
    assert seen == "topic\n M b\nlast\n"


def test_a_follow_up_has_the_refs_of_the_run_before_unless_it_is_public(anyone):
    repo = with_branches(anyone)
    look = "git rev-parse trunk origin/HEAD @{u}"
    before = anyone.sh(f"{look}; echo 1 >new", cwd=repo).stdout
    outside(anyone, repo, "git branch -f trunk main")
    assert anyone.sh(look, "--continue", cwd=repo).stdout == before
    script = f"{MARKS}; {REFS}; cat new"
    assert anyone.sh(script, "--continue", "--tier", "public", cwd=repo).stdout == "topic\n1\n"


@pytest.mark.parametrize(
    ("setup", "script"),
    [
        ("git branch -m master; git switch -qc topic", "git rev-parse master"),
        ("git switch -q --detach; git commit -qm x --allow-empty", "git rev-parse main"),
        ("git branch lower; git switch -qc upper -t lower", "git status -sb"),
        ("git remote add fork .; git fetch -q fork; git branch -qu fork/main", "git status -sb"),
    ],
    ids=["master", "detached", "local-upstream", "other-remote"],
)
def test_other_arrangements_of_branches(anyone, setup, script):
    repo = anyone.repo(FILES)
    outside(anyone, repo, setup)
    assert_same(anyone, repo, script)


def test_a_mirror_has_its_default_branch(anyone):
    origin = anyone.repo(FILES)
    outside(anyone, origin, "git branch topic; git branch other; git commit -qm x --allow-empty")
    flags = ("--repo", f"file://{origin}", "--ref", "topic")
    seen = anyone.sh(f"{REFS}; git status -sb; git log --format=%s ..main", *flags, cwd=origin)
    assert seen.stdout.replace("origin\n", "origin/HEAD\n").split() == [
        *("main", "topic", "origin/HEAD", "origin/main", "origin/topic"),
        *("##", "topic...origin/topic", "x"),
    ]


def test_a_default_branch_that_cannot_be_read_is_left_out_and_the_user_is_told(anyone):
    repo = anyone.repo(FILES)
    anyone.git(repo, "branch", "topic")
    anyone.commit(repo, {"lost": "lost\n"})
    blob = anyone.git(repo, "rev-parse", "HEAD:lost")
    anyone.git(repo, "switch", "-q", "topic")
    (repo / ".git/objects" / blob[:2] / blob[2:]).unlink()
    result = anyone.sh(REFS, cwd=repo)
    assert result.stdout == "topic\n"
    assert "no default branch or upstream" in result.stderr
