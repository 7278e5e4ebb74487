"""A run's commits are signed outside the sandbox when the user's git config asks for it."""

import pytest
from support.model import make_key

EMAIL = "test@example.test"
EDIT = "echo edited >>hello.txt"
COMMIT = f"{EDIT}; git commit -qam One"
KEPT = "--format=%T %an %ae %ad %cd %e %B"


def configure(user, settings):
    for key, value in settings.items():
        user.git(user.home, "config", "--global", key, value)


def make_ssh_key(user):
    key = user.home / "key"
    user.call("ssh-keygen", "-q", "-t", "ecdsa", "-N", "", "-f", key)
    signers = user.write(user.home / "signers", f"{EMAIL} {key.with_suffix('.pub').read_text()}")
    return {"user.signingKey": key, "gpg.ssh.allowedSignersFile": signers}


def make_openpgp_key(user, owner=f"Test <{EMAIL}>"):
    user.call("gpg", "--batch", "--passphrase=", "--quick-generate-key", owner, "ed25519")
    return {}


def make_x509_key(user):
    request = f"Key-Type: RSA\nKey-Length: 2048\nName-DN: CN=Test\nName-Email: {EMAIL}\n"
    request += "Serial: random\n%no-protection\n"
    make = ["gpgsm", "--batch", "--armor", "--pinentry-mode=loopback", "--passphrase-fd=3"]
    made = user.call("sh", "-c", '"$@" --generate-key 3</dev/null', "sh", *make, input=request)
    user.call("gpgsm", "--batch", "--import", input=made.stdout)
    listing = user.call("gpgsm", "--with-colons", "--list-keys").stdout
    fingerprint = listing.partition("\nfpr:")[2].split(":")[8]
    user.write(user.home / ".gnupg/trustlist.txt", f"{fingerprint} S relax\n")
    user.write(user.home / ".gnupg/gpgsm.conf", "disable-crl-checks\ndisable-dirmngr\n")
    user.call("gpgconf", "--reload", "gpg-agent")
    return {"user.signingKey": fingerprint}


KEYS = {"ssh": make_ssh_key, "openpgp": make_openpgp_key, "x509": make_x509_key}


@pytest.fixture
def signer(anyone):
    """A user whom ssh-keygen can find in the list of accounts, and whose gpg-agent is stopped."""
    account = f"test:x:{anyone.uid}:{anyone.uid}::{anyone.home}:/bin/sh\n"
    accounts = anyone.write(anyone.top / "passwd", account)
    wrapper = f"""#!/bin/sh
        export NSS_WRAPPER_PASSWD={accounts} NSS_WRAPPER_GROUP=/etc/group
        LD_PRELOAD=libnss_wrapper.so exec /usr/bin/ssh-keygen "$@"
    """
    anyone.write(anyone.top / "bin/ssh-keygen", wrapper, 0o755)
    anyone.env["PATH"] = f"{anyone.top}/bin:{anyone.env['PATH']}"
    yield anyone
    anyone.call("gpgconf", "--kill", "all")


def start_signing(user, kind="ssh"):
    configure(user, {"commit.gpgSign": "true", "gpg.format": kind} | KEYS[kind](user))


@pytest.fixture
def repo(signer):
    """Its origin is a bare repository beside it. No commit of either is signed."""
    made = signer.repo()
    signer.git(signer.home, "clone", "-q", "--bare", made, "origin.git")
    signer.git(made, "remote", "add", "origin", signer.home / "origin.git")
    signer.git(made, "fetch", "-q")
    return made


def signed(user, repo, tip):
    """For each commit that `tip` reaches, oldest first, whether git verifies it."""
    commits = user.git(repo, "rev-list", "--reverse", "--topo-order", tip).split()
    checks = [user.call("git", "verify-commit", x, cwd=repo, expect=None) for x in commits]
    return [check.returncode == 0 for check in checks]


def publish(user, repo, *flags):
    user.postern("publish", "--branch=fix", *flags, cwd=repo)
    return user.git(user.home / "origin.git", "rev-parse", "fix")


def fetch(user, repo, hub_project, branch):
    bundle = user.write(user.top / "fetched.bundle", "")
    hub_project.git("bundle", "create", "-q", str(bundle), branch)
    user.git(repo, "fetch", "-q", bundle, branch)
    return "FETCH_HEAD"


@pytest.mark.parametrize("kind", KEYS)
def test_the_runs_commits_are_signed_and_the_users_are_not(signer, repo, kind):
    signer.commit(repo, {"unpushed.txt": "mine\n"})
    signer.write(repo / "draft.txt", "not ready\n")
    start_signing(signer, kind)
    signer.sh(f"{COMMIT}; echo left >left.txt", cwd=repo)
    signer.postern("apply", "--branch=fix", cwd=repo)
    assert signed(signer, repo, "fix") == [False, False, True, True]
    publish(signer, repo)
    assert signed(signer, signer.home / "origin.git", "fix") == [False, False, True, True]
    signer.postern("apply", "--commits", cwd=repo)
    assert signed(signer, repo, "main") == [False, False, True]


def test_the_origins_commits_are_not_signed(signer, repo):
    newer = signer.commit(repo, {"newer.txt": "upstream\n"})
    signer.git(repo, "push", "-q", "origin", "main")
    signer.git(repo, "reset", "-q", "--hard", "HEAD^")
    start_signing(signer)
    signer.sh(f"{COMMIT}; git merge -q --no-edit origin/main", cwd=repo)
    signer.postern("apply", "--branch=fix", cwd=repo)
    publish(signer, repo)
    for place in [repo, signer.home / "origin.git"]:
        assert signer.git(place, "rev-parse", "fix^2") == newer
        signer.git(place, "verify-commit", "fix", "fix^")


def test_only_signatures_and_committers_change(signer, repo):
    script = rf"""
        git switch -qc side; echo side >side.txt; git add side.txt
        git commit -q --author='Zoë Other <zoe@example.test>' --date='@1000000000 +0530' \
            --cleanup=verbatim -m '# Kept

            as it is  '
        git switch -q main; {EDIT}
        git -c i18n.commitEncoding=ISO-8859-1 commit -qam "$(printf 'caf\351')"
        GIT_COMMITTER_DATE='@1100000000 -0100' GIT_COMMITTER_NAME=Robot git merge -q --no-edit side
        git cat-file commit HEAD | sed '/^committer/a gpgsig made inside\n and forged' |
            git hash-object -t commit -w --stdin | xargs git reset -q
    """
    signer.sh(script, cwd=repo)
    signer.postern("apply", "--branch=plain", cwd=repo)
    start_signing(signer)
    signer.postern("apply", "--branch=signed", cwd=repo)
    plain, new = (signer.git(repo, "log", "--graph", KEPT, x) for x in ["plain", "signed"])
    assert new == plain
    assert "café" in new
    assert signed(signer, repo, "plain") == [False] * 4
    assert signed(signer, repo, "signed") == [False, True, True, True]
    assert "forged" in signer.git(repo, "cat-file", "commit", "plain")
    assert "forged" not in signer.git(repo, "cat-file", "commit", "signed")
    assert signer.git(repo, "show", "-s", "--format=%cn", "signed") == "Test"


def test_the_run_chooses_neither_key_nor_program_and_no_hook_runs(signer, repo):
    start_signing(signer, "openpgp")
    make_openpgp_key(signer, "Release <release@example.test>")
    canary = signer.home / "canary"
    program = signer.write(signer.home / "program", f"#!/bin/sh\ntouch {canary}\n", 0o755)
    for hook in ["pre-commit", "commit-msg", "post-commit", "post-rewrite"]:
        signer.write(repo / ".git/hooks" / hook, program.read_text(), 0o755)
    script = f"""
        export GIT_COMMITTER_NAME=Release GIT_COMMITTER_EMAIL=release@example.test; {COMMIT}
        git config gpg.program {program}; git config user.signingKey release@example.test
    """
    signer.sh(script, cwd=repo)
    signer.postern("apply", "--branch=fix", cwd=repo)
    assert signer.git(repo, "show", "-s", "--format=%GS", "fix") == f"Test <{EMAIL}>"
    assert not canary.exists()


def test_nothing_is_delivered_if_signing_fails_or_signed_if_the_gate_refuses(signer, repo):
    start_signing(signer)
    asked = signer.home / "asked"
    program = f"#!/bin/sh\ntouch {asked}; echo the key is locked >&2; exit 1\n"
    signer.git(repo, "config", "gpg.ssh.program", signer.write(signer.home / "no", program, 0o755))
    for script in [f"echo {make_key()} >key.txt", "mkdir .github; echo x >.github/x"]:
        signer.sh(script, cwd=repo, expect=123)
        for command in ["apply", "publish"]:
            signer.postern(command, "--branch=fix", cwd=repo, expect=1)
    assert not asked.exists()

    signer.sh(COMMIT, cwd=repo)
    for command in ["apply", "publish"]:
        said = signer.postern(command, "--branch=fix", cwd=repo, expect=2).stderr
        assert "could not be signed" in said
        assert "the key is locked" in said
    for place in [repo, signer.home / "origin.git"]:
        assert signer.git(place, "branch", "--list", "fix") == ""
    signer.git(repo, "config", "--unset", "gpg.ssh.program")
    assert signed(signer, signer.home / "origin.git", publish(signer, repo)) == [False, True]


def test_a_repository_can_turn_signing_off(signer, repo):
    start_signing(signer)
    signer.git(repo, "config", "commit.gpgSign", "false")
    signer.sh(COMMIT, cwd=repo)
    assert publish(signer, repo) == signer.record()["tip"]


@pytest.mark.parametrize("dirty", [False, True], ids=["clean", "dirty"])
def test_a_published_commit_is_not_signed_again(signer, repo, dirty):
    """An ECDSA signature differs each time."""
    origin = signer.home / "origin.git"
    start_signing(signer)
    if dirty:
        signer.write(repo / "draft.txt", "not ready\n")
    signer.sh(COMMIT, cwd=repo)
    first = publish(signer, repo)
    assert publish(signer, repo) == first
    assert len(signer.record()["publication"]["pushes"]) == 1

    signer.sh(f"{EDIT}; git commit -qam Two", "--continue", cwd=repo)
    second = publish(signer, repo)
    assert signer.git(origin, "rev-parse", "fix^") == first
    assert signed(signer, origin, second) == [False, True, True]

    signer.git(origin, "branch", "-D", "fix")
    signer.postern("publish", cwd=repo)
    assert signer.git(origin, "branch", "--list", "fix") == ""


def test_what_the_run_pushed_itself_stays_unsigned(signer, project, clone):
    start_signing(signer)
    signer.sh(f"{COMMIT}; git push -q; echo two >two", "--push", "--pr", cwd=clone)
    tip = fetch(signer, clone, project, project.pulls[0]["headRefName"])
    assert signed(signer, clone, tip) == [False, False, True]


def test_a_run_on_a_mirror_follows_the_global_config(signer, project, clone):
    start_signing(signer)
    signer.postern("run", "--repo", project.name, "--pr", "--", "sh", "-ec", COMMIT)
    tip = fetch(signer, clone, project, project.pulls[0]["headRefName"])
    assert signed(signer, clone, tip) == [False, True]


def test_commits_put_on_the_current_branch_are_signed_once(signer, repo):
    signer.sh(
        "git commit -qm One --allow-empty; touch new; git add new; git commit -qm Two", cwd=repo
    )
    start_signing(signer)
    for _ in range(2):
        signer.postern("apply", "--commits", cwd=repo)
        assert signed(signer, repo, "HEAD") == [False, True, True]
