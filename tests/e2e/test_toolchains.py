"""Programs under the home run inside, and what lies beside them stays out."""

import pytest

PRINT = '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/{}"\n'

# The entry of PATH, other files that mark the layout, what the tool reads, and a token file.
LAYOUTS = {
    "nvm": (".nvm/versions/node/v20/bin", [], "../lib/node_modules/x/data", "../etc/npmrc"),
    "volta": (".volta/bin", [], "../tools/image/node/20.0.0/data", "../hooks.json"),
    "pyenv": (".pyenv/shims", [], "../versions/3.12/data", "../pip.conf"),
    "rustup": (".cargo/bin", ["rustup"], "../../.rustup/toolchains/s/data", "../credentials.toml"),
    "uv": (".local/bin", [], "../share/uv/python/data", "../share/uv/credentials/c.toml"),
    "conda": ("miniconda3/bin", ["../conda-meta/history"], "../lib/data", "../.condarc"),
    "plain": ("work/bin", [], "data", "../.env"),
}


def with_path(user, entry):
    return {"PATH": f"{entry}:{user.env['PATH']}"}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout(user, layout):
    entry, marks, data, token = LAYOUTS[layout]
    entry = user.home / entry
    user.write(entry / "tool", PRINT.format(data), 0o755)
    for path in [*marks, data, token]:
        user.write((entry / path).resolve(), "works\n")
    script = f"tool; test ! -e {(entry / token).resolve()}; ! touch {entry}/new"
    assert user.sh(script, env=with_path(user, entry)).stdout == "works\n"


def test_uv_can_install_a_python_beside_those_of_the_host(user):
    pythons = user.home / ".local/share/uv/python"
    user.write(pythons / "3.12.1/data", "works\n")
    user.write(pythons / ".lock", "")
    (pythons / "3.12").symlink_to(pythons / "3.12.1")
    (pythons / "out").symlink_to(user.write(user.home / "private", "x"))
    script = f"cd {pythons}; cat 3.12/data; touch .lock; mkdir 3.9; test ! -e ~/private"
    script += "; ! touch 3.12/new"
    env = with_path(user, user.mkdir(user.home / ".local/bin"))
    assert user.sh(script, env=env).stdout == "works\n"
    assert not (pythons / "3.9").exists()


def test_a_toolchain_that_a_variable_names(user):
    """Neither is in the home, and the JDK is not on the PATH."""
    parts = ["rustup/toolchains/s", "rustup/update-hashes/s", "jdk/bin/java", "jdk/lib/modules"]
    for path in [*parts, "rustup/token", "jdk/token", "cargo/bin/rustup"]:
        user.write(user.top / path, "")
    env = {"RUSTUP_HOME": f"{user.top}/rustup", "JAVA_HOME": f"{user.top}/jdk"}
    env |= with_path(user, user.top / "cargo/bin")
    seen = user.sh("find $RUSTUP_HOME $JAVA_HOME -type f", env=env).stdout
    assert set(seen.split()) == {f"{user.top}/{part}" for part in parts}
    user.sh('test -z "$JAVA_HOME"', env={"JAVA_HOME": str(user.home)})


def test_rustup_under_usr(anyone):
    """As the official image of Rust has it."""
    script = """mount -t tmpfs none /usr/local; mkdir -p /usr/local/cargo/bin
        touch /usr/local/cargo/bin/rustup; export RUSTUP_HOME=/usr/local/rustup
        PATH=$PATH:/usr/local/cargo/bin postern run --no-repo -- printenv RUSTUP_HOME"""
    assert anyone.call("unshare", "-rm", "sh", "-ec", script).stdout == "/usr/local/rustup\n"


def test_volta_finds_its_home(anyone):
    """Without the layout's file, its shims would try to upgrade the directory."""
    volta = anyone.top / "volta"
    for path in ["bin/node", "layout.v4", "tools/image/node/20.0.0/bin/node"]:
        anyone.write(volta / path, "")
    env = with_path(anyone, volta / "bin") | {"VOLTA_HOME": str(volta)}
    assert anyone.sh('ls "$VOLTA_HOME"', env=env).stdout.split() == ["bin", "layout.v4", "tools"]


def test_a_link_from_usr_local_into_opt(anyone):
    opt, programs = anyone.home / "opt", anyone.mkdir(anyone.home / "programs")
    anyone.write(opt / "node/bin/tool", PRINT.format("../lib/node_modules/data"), 0o755)
    for path in ["node/lib/node_modules/data", "node/etc/npmrc", "other/bin/tool"]:
        anyone.write(opt / path, "works\n")
    (programs / "tool").symlink_to("/opt/node/bin/tool")
    (programs / "everything").symlink_to("/opt/other")
    machine = ["bwrap", "--dev-bind", "/", "/", "--bind", opt, "/opt"]
    machine += ["--bind", programs, "/usr/local/bin"]
    script = "/usr/local/bin/tool; ls /opt; ls /opt/node"
    seen = anyone.call(*machine, "postern", "run", "--no-repo", "--", "sh", "-c", script).stdout
    assert seen.split() == ["works", "node", "bin", "lib"]


def test_each_distributions_settings_for_java_are_shown(anyone):
    shown = ["java", "java-17-openjdk", "java-temurin", "java17-openjdk"]
    for name in [*shown, "javabeans"]:
        anyone.write(anyone.home / "etc" / name / "java.security", "")
    machine = ["bwrap", "--dev-bind", "/", "/", "--bind", anyone.home / "etc", "/etc"]
    argv = ["postern", "run", "--no-repo", "--", "find", "/etc", "-name", "java.security"]
    seen = anyone.call(*machine, *argv).stdout.split()
    assert set(seen) == {f"/etc/{name}/java.security" for name in shown}


def test_an_arbitrary_entry_shows_only_the_command(user):
    entry = user.home / "stuff"
    user.write(entry / "tool", f"#!/bin/sh\nls {entry}\n", 0o755)
    user.write(entry / "token", "x")
    run = user.postern("run", "--no-repo", "--", "tool", env=with_path(user, entry))
    assert run.stdout == "tool\n"


def test_symlinked_home_and_dotfiles(user):
    user.write(user.home / "dotfiles/bin/tool", "#!/bin/sh\necho works\n", 0o755)
    user.write(user.home / "dotfiles/netrc", "x")
    (user.home / "bin").symlink_to("dotfiles/bin")
    (user.home / ".netrc").symlink_to("dotfiles/netrc")
    alias = user.top / "alias"
    alias.symlink_to(user.home)
    env = with_path(user, alias / "bin") | {"HOME": str(alias)}
    run = user.sh(f"tool; ls -A ~/dotfiles; touch {alias}/a; test ! -e ~/.netrc", env=env)
    assert run.stdout == "works\nbin\n"


@pytest.mark.parametrize("target", [".", ".ssh"])
def test_a_link_named_bin_does_not_show_its_target(user, target):
    key = user.write(user.home / ".ssh/id", "x")
    (user.home / "bin").symlink_to(target)
    user.sh(f"test ! -e {key}", env=with_path(user, user.home / "bin"))


def test_a_repository_cannot_choose_what_is_mounted(user):
    """As with direnv, a directory of the repository is on PATH; the repository made it a link."""
    hidden = user.write(user.home / "private/bin/deploy", "x")
    repo = user.repo()
    (repo / "bin").symlink_to(hidden.parent)
    user.sh(f"test ! -e {hidden}", cwd=repo, env=with_path(user, repo / "bin"))
    user.sh(f"test -e {hidden}", cwd=repo, env=with_path(user, hidden.parent))


def test_a_repository_that_is_the_home(user):
    user.write(user.home / ".gitignore", ".local\n")
    user.git(user.home, "init", "-q")
    run = user.sh("touch ~/.history; echo $HOME; git status --short", cwd=user.home)
    assert run.stdout == "/home/agent\n?? .gitconfig\n?? .gitignore\n"


def test_mount_shows_a_path_read_only_but_never_the_state(user):
    data = user.write(user.top / "shared/data", "works\n", 0o666)
    state = data.parent / "state"
    script = f"cat {data}; ! touch {data} && ls -A {state}"
    run = user.sh(script, "--mount", data.parent, env={"POSTERN_HOME": str(state)})
    assert run.stdout == "works\n"
    for refused in [user.home, user.top / "missing"]:
        assert "--mount" in user.sh("true", "--mount", refused, expect=125).stderr
