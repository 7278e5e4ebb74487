"""Programs under the home run inside, and what lies beside them stays out."""

import os
import shutil
from pathlib import Path

import pytest
from support import SOURCE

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
    user.write(state / ".env", "x")
    state.chmod(0o700)
    script = f"cat {data}; ! touch {data} && ls -A {state}"
    run = user.sh(script, "--mount", data.parent, env={"POSTERN_HOME": str(state)})
    assert run.stdout == "works\n"
    for refused in [user.home, user.top / "missing"]:
        assert "--mount" in user.sh("true", "--mount", refused, expect=125).stderr


def link(user, path, target):
    user.mkdir(path.parent)
    path.symlink_to(target)
    return path


def say(user, path, word):
    return user.write(path, f"#!/bin/sh\necho {word}\n", 0o755)


def test_a_link_runs_its_own_sdk_and_not_the_next_of_that_name(user):
    sdk = user.home / ".local/opt/sdk-2"
    user.write(sdk / "bin/tool", PRINT.format("../share/version"), 0o755)
    user.write(sdk / "share/version", "2\n")
    tokens = [sdk / "etc/token", sdk / "token", user.home / ".local/share/keyrings/login"]
    for token in [*tokens, user.home / ".local/bin/.env", user.home / "private/key"]:
        user.write(token, "canary")
    (sdk / "lib").symlink_to(user.home / "private")
    link(user, user.home / ".local/bin/tool", "../opt/sdk-2/bin/tool")
    link(user, user.home / ".local/bin/no-program", user.home / "private/key")
    older = say(user, user.top / "older/bin/tool", "1").parent
    env = with_path(user, f"{user.home}/.local/bin:{older}")
    script = "tool; grep -Rls canary ~ || true"
    assert user.sh(script, env=env).stdout == "2\n"
    assert str(tokens[0]) in user.call("sh", "-c", script, env=env).stdout


def test_a_script_gets_its_interpreter(anyone):
    interpreter = anyone.mkdir(anyone.home / "interpreters") / "own-sh"
    shutil.copy("/bin/sh", interpreter)
    script = anyone.write(anyone.home / "bin/tool", f"#!{interpreter}\necho works\n", 0o755)
    assert anyone.sh("tool", env=with_path(anyone, script.parent)).stdout == "works\n"


def test_what_the_run_lacks_is_said_at_its_start(anyone):
    repo = anyone.repo({".gitignore": "out\n", "scripts/tool": ""})
    say(anyone, anyone.home / "stuff/tool", "a")
    say(anyone, anyone.home / ".unknown/shims/tool", "b")
    link(anyone, anyone.home / "bin/built", say(anyone, repo / "out/built", "c"))
    link(anyone, anyone.home / "bin/tracked", repo / "scripts/tool")
    entries = ["stuff", ".unknown/shims", "bin", "project/out", "project/scripts", "absent"]
    env = with_path(anyone, ":".join(str(anyone.home / entry) for entry in entries))
    said = anyone.sh("true", cwd=repo, env=env).stderr
    assert f"programs in {anyone.home}/stuff (see --mount)" in said
    assert f"programs in {repo}/out " in said
    assert f"what the shims in {anyone.home}/.unknown/shims run" in said
    assert "the program built" in said
    assert "scripts" not in said
    assert "absent" not in said
    mounted = anyone.sh("tool", "--mount", anyone.home / "stuff", cwd=repo, env=env)
    assert (mounted.stdout, "stuff" in mounted.stderr) == ("a\n", False)


def test_dotnet_can_mark_its_first_use(anyone):
    top = anyone.home / ".dotnet"
    anyone.write(top / "dotnet", PRINT.format("host/fxr/data") + "touch ~/.dotnet/used\n", 0o755)
    anyone.write(top / "host/fxr/data", "works\n")
    key = anyone.write(top / "corefx/cryptography/key", "x")
    assert anyone.sh(f"dotnet; test ! -e {key}", env=with_path(anyone, top)).stdout == "works\n"


def test_a_version_manager_sees_what_chooses_the_version(anyone):
    for path in [".pyenv/versions/3.12/data", ".pyenv/shims/python", "src/.python-version"]:
        anyone.write(anyone.home / path, "3.12\n")
    repo = anyone.repo({".gitignore": ".ruby-version\n"}, name="src/project")
    anyone.write(repo / ".ruby-version", "3.3\n")
    env = with_path(anyone, anyone.home / ".pyenv/shims") | {"RBENV_VERSION": "3.4"}
    run = anyone.sh("cat ../.python-version; echo $RBENV_VERSION", cwd=repo, env=env)
    assert run.stdout == "3.12\n3.4\n"
    assert f"the versions in {repo}/.ruby-version" in run.stderr


@pytest.mark.agents
def test_mise_picks_the_same_versions(anyone):
    mise = shutil.which("mise", path=f"{SOURCE}/.tools/more-package-managers/bin:{os.defpath}")
    if not (mise := mise or shutil.which("mise")):
        pytest.skip("mise comes from conda-forge: install micromamba, then `make test-agents`")
    shutil.copy(mise, anyone.mkdir(anyone.home / ".local/bin"))
    data = anyone.home / ".local/share/mise"
    for version in ["20.0.0", "21.0.0", "22.0.0"]:
        say(anyone, data / f"installs/node/{version}/bin/node", version)
    settings = '[env]\nTOKEN = "canary"\n[tools]\nnode = "{}"\n'
    anyone.write(anyone.home / ".config/mise/config.toml", settings.format("20.0.0"))
    env = with_path(anyone, f"{data}/shims:{anyone.home}/.local/bin")
    anyone.call("mise", "reshim", env=env | {"MISE_OFFLINE": "1"})
    repo = anyone.repo(name="src/project")

    def compare(version):
        run = anyone.sh("node; grep -rls canary ~/.config ../*.toml || true", cwd=repo, env=env)
        assert run.stdout == anyone.call("node", cwd=repo, env=env).stdout == f"{version}\n"
        assert "all but the tools in" in run.stderr

    compare("20.0.0")
    for directory, version in [(repo.parent, "21.0.0"), (repo, "22.0.0")]:
        text = settings.format(version)
        anyone.write(
            directory / "mise.toml", text.replace("canary", "a") if directory == repo else text
        )
        anyone.call("mise", "trust", "-q", cwd=directory, env=env)
        compare(version)


def environment_in(user, repo, interpreter):
    """The variables of a shell in which the repository's .venv is active."""
    user.write(repo / ".venv/pyvenv.cfg", f"home = {interpreter.parent}\n")
    link(user, repo / ".venv/bin/python", interpreter)
    return with_path(user, repo / ".venv/bin") | {"VIRTUAL_ENV": str(repo / ".venv")}


def test_an_active_environment_that_the_run_lacks_is_said(anyone):
    repo = anyone.repo({".gitignore": ".venv\n"})
    env = environment_in(anyone, repo, Path("/usr/bin/python3"))
    run = anyone.sh('test -z "$VIRTUAL_ENV"', cwd=repo, env=env)
    assert f"the active virtual environment {repo}/.venv (see --personal)" in run.stderr


@pytest.mark.parametrize("flag", ["--personal", "--include=.venv"])
@pytest.mark.parametrize("is_python", [True, False])
def test_an_environment_in_the_repository_gets_only_a_real_interpreter(anyone, is_python, flag):
    top = anyone.home / "pythons/3.12.1"
    program = say(anyone, top / "bin/python3.12", "works")
    anyone.write(top / "lib/python3.12" / ("os.py" if is_python else "notes"), "")
    token = anyone.write(top / "pip.conf", "x")
    minor = link(anyone, top.parent / "3.12", top)
    repo = anyone.repo({".gitignore": ".venv\n"})
    env = environment_in(anyone, repo, minor / "bin/python3.12")
    check = "python" if is_python else f"test ! -e {program}"
    script = f"echo $VIRTUAL_ENV; test ! -e {token}; {check}"
    run = anyone.sh(script, flag, cwd=repo, env=env)
    assert run.stdout.split() == [f"{repo}/.venv", *["works"] * is_python]
    assert ("the interpreter of" in run.stderr) != is_python


def test_path_keeps_the_programs_of_a_dependency_folder(anyone):
    repo = anyone.repo({".gitignore": "node_modules\n", "package.json": "{}"})
    env = with_path(anyone, say(anyone, repo / "node_modules/.bin/tool", "works").parent)
    run = anyone.sh("tool", "--personal", cwd=repo, env=env)
    assert (run.stdout, "programs in" in run.stderr) == ("works\n", False)


def test_node_gyp_finds_the_headers_beside_node(anyone):
    top = anyone.home / "node"
    say(anyone, top / "bin/node", "")
    anyone.mkdir(top / "lib/node_modules")
    numbers = {"MAJOR": 22, "MINOR": 3, "PATCH": 0}
    header = "".join(f"#define NODE_{part}_VERSION {n}\n" for part, n in numbers.items())
    anyone.write(top / "include/node/node_version.h", header)
    script = "cd $XDG_CACHE_HOME/node-gyp/22.3.0; test -s installVersion; cat include/node/*"
    repo = anyone.repo({"package.json": "{}"})
    assert anyone.sh(script, cwd=repo, env=with_path(anyone, top / "bin")).stdout == header


def test_playwright_is_pointed_to_browsers_that_are_mounted(anyone):
    browsers = anyone.mkdir(anyone.home / ".cache/ms-playwright")
    script = "echo $PLAYWRIGHT_BROWSERS_PATH"
    assert anyone.sh(script, "--mount", browsers).stdout == f"{browsers}\n"
    assert anyone.sh(script).stdout == "\n"


@pytest.mark.parametrize(
    "path", [".claude/.credentials.json", ".aws/credentials", "work/a/b/.env.production"]
)
def test_a_mount_hides_a_credential_file_unless_it_is_named(user, path):
    login, top = user.write(user.home / path, "canary\n"), user.home / path.split("/")[0]
    script = f"cat {user.write(top / 'notes', 'works')} {login}"
    run = user.sh(script, "--mount", top)
    assert run.stdout == "works"
    assert f"left out: the credentials in {login} (" in run.stderr
    named = user.sh(script, "--mount", login, "--mount", top)
    assert (named.stdout, "left out" in named.stderr) == ("workscanary\n", False)


def test_a_large_mount_is_searched_from_its_top_and_says_so(anyone):
    login = anyone.write(anyone.home / "data/.env", "canary")
    for number in range(6000):
        os.link(anyone.home / ".gitconfig", login.parent / str(number))
    run = anyone.sh(f"cat {login}", "--mount", login.parent)
    assert run.stdout == ""
    assert "only the 5000 entries nearest its top" in run.stderr
