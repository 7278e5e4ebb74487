"""The files of a worktree outside the work tree are brought out before the sandbox goes."""

import pytest
from support.processes import kill_with_descendants


def add(where):
    return f"git worktree add -q {where}/fix; echo work >{where}/fix/new"


def rescued(user):
    """A thread's scratch directory outlasts a check, so what was rescued can be seen there."""
    return {path.name: path for path in user.state.glob("scratch/*/workspace/worktrees/*")}


@pytest.fixture
def thread(user):
    thread_id = user.postern("thread", "new", cwd=user.repo()).stdout.strip()

    def execute(script):
        user.postern("thread", "exec", thread_id, "--", "sh", "-ec", script)
        user.postern("show", thread_id, expect=None)
        return rescued(user)

    return execute


def test_a_live_threads_worktree_is_copied_at_each_check(user, thread):
    canary = user.write(user.top / "canary", "outside")
    odd = f"ln -s {canary} link; mkfifo pipe; truncate -s 20G sparse; chmod 4755 hello.txt"
    fix = thread(f"{add('$TMPDIR')}; cd $TMPDIR/fix; {odd}")["fix"]
    assert (fix / "new").read_text() == "work\n"
    assert (fix / "link").readlink() == canary
    assert not (fix / "pipe").exists()
    assert ((fix / "sparse").stat().st_size, (fix / "sparse").stat().st_blocks) == (20 << 30, 0)
    assert (fix / "hello.txt").stat().st_mode & 0o7100 == 0o100
    thread("rm $TMPDIR/fix/sparse; echo more >>$TMPDIR/fix/new")
    assert (fix / "new").read_text() == "work\nmore\n"
    assert thread("rm -r $TMPDIR/fix") == {}


def test_a_forged_path_gives_nothing(user, thread):
    host = user.mkdir(user.top / "host")
    user.write(host / ".git", "gitdir: /x/worktrees/host\n")
    user.write(host / "canary", "outside")
    forge = 'forge() { mkdir -p .git/worktrees/$1; echo "$2/.git" >.git/worktrees/$1/gitdir; }'
    script = f"""{forge}; {add("$TMPDIR")}
        forge etc /etc; forge home $HOME; forge host {host}; forge dots /var/scratch/../..{host}
        mkdir .git/worktrees/pipe; mkfifo .git/worktrees/pipe/gitdir"""
    assert set(thread(script)) == {"fix"}
    for forged in [
        "/var/scratch/link",
        "/var/scratch/up/host",
        f"/var/scratch/{'../' * 20}{host}",
    ]:
        links = f"ln -sfn {host} $TMPDIR/link; ln -sfn {user.top} $TMPDIR/up"
        assert set(thread(f"{forge}; {links}; forge host {forged}")) == {"fix"}


@pytest.mark.parametrize("where", ["/tmp", "/var/tmp", "$HOME/trees", "$TMPDIR"])
def test_at_the_end_of_a_run(user, where):
    user.sh(add(where), cwd=user.repo())
    assert "+work\n" in user.postern("diff").stdout


def test_a_file_that_cannot_be_read_does_not_lose_the_rest(user):
    user.sh(
        f"{add('$TMPDIR')}; chmod 0 $TMPDIR/fix/hello.txt; chmod 555 $TMPDIR/fix", cwd=user.repo()
    )
    assert "+work\n" in user.postern("diff").stdout


def test_a_thread_keeps_it_when_it_is_stopped(user):
    thread = user.postern("thread", "new", cwd=user.repo()).stdout.strip()
    user.postern("thread", "exec", thread, "--", "sh", "-ec", add("$TMPDIR"))
    user.postern("thread", "stop", thread)
    assert "+work\n" in user.postern("diff", thread).stdout


@pytest.mark.parametrize(("where", "is_kept"), [("$TMPDIR", True), ("/tmp", False)])
def test_after_an_interruption(user, where, is_kept):
    script = f"{add(where)}; echo up; sleep 99"
    run = user.start("postern", "run", "--", "sh", "-c", script, cwd=user.repo())
    assert run.stdout.readline() == "up\n"
    kill_with_descendants(run)
    assert ("+work\n" in user.postern("diff").stdout) == is_kept
    assert bool(user.record().get("not_kept")) != is_kept
