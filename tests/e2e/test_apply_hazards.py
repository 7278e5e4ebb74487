"""Changes that pass the gate, and would act through the user's own git once they are applied."""

import pytest
from support.trees import contents

FILES = {
    ".gitignore": ".env\n*.state\nlocal/\n",
    "infra/main": "main\n",
    "tools/check": "#!/bin/sh\n",
    "shared.conf": "[alias]\n\ts = status\n",
}
MINE = "echo key >.env; echo key >infra/prod.state; mkdir local; echo key >local/notes; echo >draft"
DOTFILES = "mkdir -p ~/.config; ln -s $PWD/tools ~/.config/git"

# What the user has set up, what the run does, and the path that is named.
HAZARDS = {
    "rule removed": (MINE, "sed -i /env/d .gitignore", ".env"),
    "rule negated": (MINE, "echo '!local/' >>.gitignore", "local/notes"),
    "rule negated below": (MINE, "echo '!*' >infra/.gitignore", "infra/prod.state"),
    "rules deleted": (MINE, "rm .gitignore", ".env, infra/prod.state, local/notes"),
    "private rule outranked": (
        "echo mine >>.git/info/exclude; echo key >mine",
        "echo '!mine' >>.gitignore",
        "mine",
    ),
    "rules in the tree": ("git config core.excludesFile rules", "echo >rules", "rules"),
    "hooks path": ("git config core.hooksPath tools", "echo >tools/pre-push", "tools/pre-push"),
    "hooks at the top": ("git config core.hooksPath .", "echo >pre-push", "pre-push"),
    "hooks path to come": ("git config core.hooksPath new/hooks", "ln -s tools new", "new"),
    "linked hooks": ("rm -rf .git/hooks; ln -s ../tools .git/hooks", "echo >tools/x", "tools/x"),
    "linked hook": (
        "mkdir -p .git/hooks; ln -s ../../tools/check .git/hooks/pre-commit",
        "echo id >>tools/check",
        "tools/check",
    ),
    "linked hook to come": (
        "mkdir -p .git/hooks; ln -s ../../tools/new .git/hooks/pre-commit",
        "echo id >tools/new",
        "tools/new",
    ),
    "include": ("git config include.path ../shared.conf", "echo >>shared.conf", "shared.conf"),
    "include to come": ("git config includeIf.onbranch:x.path ../new", "echo >new", "new"),
    "global config": ("ln -sf $PWD/shared.conf ~/.gitconfig", "echo >>shared.conf", "shared.conf"),
    "link between links": (
        "mkdir -p .git/hooks; ln -s tools/check b; ln -s b a; git add b; git commit -qm b; "
        "ln -s ../../a .git/hooks/pre-commit",
        "ln -sf shared.conf b",
        "b",
    ),
    "include to come behind a link": (
        "ln -s $PWD/tools ~/linked; git config include.path '~/linked/new'",
        "echo >tools/new",
        "tools/new",
    ),
    "include above a link": (
        "ln -s $PWD/tools ~/linked; git config include.path '~/linked/../shared.conf'",
        "echo >>shared.conf",
        "shared.conf",
    ),
    "global config to come": (DOTFILES, "echo >tools/config", "tools/config"),
    "global rules": (DOTFILES, "echo >tools/ignore", "tools/ignore"),
    "linked private rules": (
        "mkdir -p .git/info; ln -sf ../../rules .git/info/exclude",
        "echo >rules",
        "rules",
    ),
}


@pytest.mark.parametrize("name", HAZARDS)
def test_a_hazard_stops_apply_unless_it_is_forced(anyone, name):
    setup, script, named = HAZARDS[name]
    repo = anyone.repo(FILES)
    anyone.call("sh", "-ec", setup, cwd=repo)
    before = contents(repo)
    said = anyone.sh(f"{script}; echo more >>infra/main", "--apply", cwd=repo, expect=125).stderr
    assert named in said and "apply --force" in said
    assert f": {named}\n" in anyone.postern("apply", cwd=repo, expect=1).stderr
    assert contents(repo) == before

    assert f": {named}\n" in anyone.postern("apply", "--force", cwd=repo).stderr
    assert (repo / "infra/main").read_text() == "main\nmore\n"
    assert anyone.record()["forced"]


def test_the_same_kinds_of_edit_apply_where_they_do_no_harm(anyone):
    repo = anyone.repo(FILES)
    anyone.call("sh", "-ec", f"{MINE}; git config core.hooksPath t", cwd=repo)
    script = """printf '%s\\n' '!kept.state' dist/ >>.gitignore; echo new >kept.state
        echo >>tools/check; echo >>shared.conf"""
    anyone.sh(script, "--apply", cwd=repo)
    assert (repo / "kept.state").read_text() == "new\n"
    anyone.postern("apply", "--force", cwd=repo)
    assert "forced" not in anyone.record()
