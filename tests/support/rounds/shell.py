"""The fixed parts of a round's shell scripts."""

TRACKED = ["a.txt", "b.txt", "src/c.txt", "src/d.txt"]
# Lines after which a marker goes. They are far enough apart for git to merge.
PLACES = [4, 10, 16, 22, 28]

TEMPLATE = rf"""
git init -q --bare --template= template/origin.git
git init -q --template= template/project
(
    cd template/project; mkdir src
    for file in {" ".join(TRACKED)}; do seq -f "$file line %g" 32 >$file; done
    printf 'build/\n*.log\n' >.gitignore
    git add -A; git commit -qm Start
    git remote add origin ../origin.git; git push -qu origin main; git remote set-head origin main
    git remote set-url origin ~/round/origin.git
)
"""

NEW_ROUND = "rm -rf round; cp -a template round; cd round/project"

# edit FILE PLACE MARKER
EDIT = """edit() {
    if grep -qs " line $2$" $1; then sed -i "/ line $2$/a $3" $1; else new $1 $3; fi
}
new() { case $1 in */*) mkdir -p ${1%/*} ;; esac; echo $2 >>$1; }
"""

# The agent goes on after any failure. At its end it prints which of its markers it still has, what
# it has left halfway, and whether it added a worktree to git as a nested repository.
AGENT = r"""exec 3>&1 >/dev/null 2>&1
export GIT_EDITOR=true
report() {
    grep -rh --exclude-dir=.git ^RUN- . /tmp/worktree-*
    stashes=$(git stash list --format='%H %P')
    heads=$(git worktree list --porcelain | sed -n 's/^HEAD //p')
    git grep -h ^RUN- $(git rev-parse --branches --tags) $stashes $heads --
    { unmerged; ls -d .git/MERGE_HEAD .git/rebase-merge; } | sed 's/^/HALFWAY /'
    { git ls-files -s; git log --all --raw; } | sed -n 's/.*160000 .*/NESTED/p'
}
trap 'report >&3; exit 0' EXIT
unmerged() { git diff --name-only --diff-filter=U; }
resolve() {
    for _ in 1 2 3 4 5 6 7 8; do
        files=$(unmerged); [ "$files" ] || break
        sed -n '/^<<<<<<</,/^>>>>>>>/{/^UPSTREAM-/p}' $files >&3
        grep -L '^<<<<<<<' $files | xargs -r grep -h ^UPSTREAM- >&3
        sed -i '/^[<=>]\{7\}/d' $files; git add -A $files
        git rebase --continue || { git rev-parse --verify MERGE_HEAD && git commit --no-edit; }
    done
}
abort() { git merge --abort || git rebase --abort || git reset --merge; }
stop() { [ -z "$(unmerged)" ] || exit; }
"""

# Rewriting a commit of upstream's makes its lines the run's own, and the agent avoids that. So does
# unstashing them elsewhere, or keeping them in a conflict that it resolves; it owns up to those.
UPSTREAM_GUARDS = """mine() {
    ! git merge-base --is-ancestor HEAD origin/main && ! git rev-parse --verify HEAD^2
}
pop() { git stash pop || git diff HEAD | sed -n 's/^+UPSTREAM-/UPSTREAM-/p' >&3; }
"""
