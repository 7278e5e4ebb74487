"""Read-only logins for private registries: `setup.credentials`, and ~/.npmrc under --personal."""

import base64
import json
import os

import pytest
from support.edge import made_up_key
from support.fronts import Site, front
from support.upstream import Response, Upstream
from support.user import fresh_user
from support.verdaccio import add_user, verdaccio
from test_package_managers import install_node_tools
from test_setup import setups

HOST = "npm.corp.test"
URL = f"https://{HOST}"
STATUS = "curl -s -o /dev/null -w '%{http_code} '"


def encoded(text):
    return base64.b64encode(text.encode()).decode()


@pytest.fixture
def registry():
    """Answers with the login that it was sent."""
    with Upstream(lambda request: Response(body=request.headers["authorization"] or "")) as mock:
        yield mock


def logins(registry):
    return [(each.method, each.path, each.headers["authorization"]) for each in registry.requests]


def configure(user, place=HOST):
    config = f"setup:\n  credentials: {{TOKEN: {place}}}\n"
    user.write(user.home / ".config/postern/config.yaml", config)


@pytest.mark.parametrize("allow", [[], [f"--allow={HOST}"], [f"--allow=* {HOST}/**"]], ids=str)
def test_a_setups_credential_only_reads(anyone, registry, allow):
    configure(anyone, f"{HOST}/npm")
    probe = f"""mkdir seen; exec >seen/all
        ask() {{ {STATUS} -H "Authorization: Bearer $TOKEN" "$@"; }}
        ask {URL}/npm/a -H 'X-HTTP-Method-Override: DELETE'
        ask {URL}/npm/-/npm/v1/security/advisories/bulk -d '{{}}'
        ask {URL}/npm/a -X PUT -d new; ask {URL}/npm/a -X DELETE; ask {URL}/npm/a -d new
        ask {URL}/npm/a -X GET -d new; ask {URL}/admin; ask {URL}/npm/../admin --path-as-is
        echo; env; curl -s -H "Authorization: Bearer $TOKEN" {URL}/npm/echo"""
    repo = anyone.repo({".postern.yaml": "setup: sh probe", "probe": probe})
    token = made_up_key()
    flags = [*allow, *registry.flags(HOST)]
    script = 'cat seen/all; test -z "${TOKEN:-}"'
    seen = anyone.sh(script, *flags, cwd=repo, env={"TOKEN": token}).stdout
    assert seen.splitlines()[0].split() == ["200"] * 2 + ["403"] * 6
    assert ("\nTOKEN=" in seen, token in seen) == (True, False)
    assert logins(registry) == [
        ("GET", "/npm/a", f"Bearer {token}"),
        ("POST", "/npm/-/npm/v1/security/advisories/bulk", f"Bearer {token}"),
        ("GET", "/npm/echo", f"Bearer {token}"),
    ]
    assert registry.requests[0].headers["x-http-method-override"] is None


def test_a_layer_made_with_a_credential_is_only_for_runs_that_have_it(anyone, registry):
    configure(anyone)
    fetch = f'mkdir deps; {STATUS} -H "Authorization: Bearer $TOKEN" {URL}/a >deps/got || true'
    repo = anyone.repo({".postern.yaml": "setup: sh fetch", "fetch": fetch})
    mine, other = made_up_key(), made_up_key()
    for token, flags, status, layers, said in [
        (mine, [], "200", 1, ""),
        (mine, [], "200", 1, ""),
        (mine, ["--tier=public"], "000", 2, "left out: setup.credentials"),
        (mine, ["--profile=review"], "000", 2, "left out: setup.credentials"),
        ("", [], "000", 2, "$TOKEN (it is not set)"),
        (other, [], "200", 3, ""),
    ]:
        flags += registry.flags(HOST)
        result = anyone.sh("cat deps/got", *flags, cwd=repo, env={"TOKEN": token})
        assert (result.stdout.strip(), len(setups(anyone))) == (status, layers), flags
        assert said in result.stderr
    failed = anyone.sh("true", "--setup=false", cwd=repo, expect=125)
    assert "$TOKEN (it is not set)" in failed.stderr


def test_a_repository_cannot_ask_for_a_credential(anyone):
    repo = anyone.repo({".postern.yaml": f"setup: {{run: env, credentials: {{TOKEN: {HOST}}}}}"})
    result = anyone.sh("true", cwd=repo, env={"TOKEN": made_up_key()}, expect=125)
    assert "setup.credentials" in result.stderr
    assert setups(anyone) == []


# Sends each login of the sandbox's ~/.npmrc as npm would, and prints the file.
USE_NPMRC = r"""
    sed -n 's,^//\(.*\):_authToken=,\1 Bearer ,p; s,^//\(.*\):_auth=,\1 Basic ,p' ~/.npmrc |
    while read -r place login; do curl -s -H "Authorization: $login" "https://${place}a"; done
    cat ~/.npmrc; env"""
NPMRC_FORMS = {
    "token": ("//HOST/:_authToken=SECRET\n", "/a", "Bearer"),
    "path, quotes and CRLF": ('\ufeff//HOST/x/y/:_authToken = "SECRET"\r\n', "/x/y/a", "Bearer"),
    "the last line": ("//HOST/:_authToken=outdated\n//HOST/:_authToken=SECRET ;", "/a", "Bearer"),
    "variables": ("//${PLACE}/:_authToken=${UNSET?}${NPM_TOKEN}", "/a", "Bearer"),
    "_auth": ("//HOST/:_auth=PAIR\n", "/a", "Basic"),
    "_auth of the default registry": ("_auth=PAIR\nregistry=https://HOST/x\n", "/x/a", "Basic"),
    "password": ("//HOST/:username=me\n//HOST/:_password=ENCODED\n", "/a", "Basic"),
}


def write_npmrc(user, text, secret):
    words = {"HOST": HOST, "SECRET": secret, "ENCODED": encoded(secret)}
    for word, value in (words | {"PAIR": encoded(f"me:{secret}")}).items():
        text = text.replace(word, value)
    user.write(user.home / ".npmrc", text, 0o600)


@pytest.mark.parametrize("form", NPMRC_FORMS)
def test_a_login_of_npmrc_is_brokered(anyone, registry, form):
    text, path, scheme = NPMRC_FORMS[form]
    secret = made_up_key()
    write_npmrc(anyone, text, secret)
    env = {"NPM_TOKEN": secret, "PLACE": HOST}
    result = anyone.sh(USE_NPMRC, "--personal", *registry.flags(HOST), env=env)
    sent = secret if scheme == "Bearer" else encoded(f"me:{secret}")
    assert logins(registry) == [("GET", path, f"{scheme} {sent}")]
    assert [form for form in [secret, sent, encoded(secret)] if form in result.stdout] == []
    assert f"your npm login for {HOST} (read-only)" in result.stderr
    assert "left out" not in result.stderr


NPMRC_LEFT_OUT = {
    "unset": ("//HOST/:_authToken=${UNSET}", [], "$UNSET is not set", ""),
    "short": ("//HOST/:_authToken=abc", [], "too short", ""),
    "local": ("//localhost:4873/:_authToken=SECRET", [], "only other machines", ""),
    "http": ("@a:registry=http://HOST/", [], "not use HTTPS", f"@a:registry=http://{HOST}/\n"),
    "in the URL": ("registry=https://me:SECRET@HOST/", [], "in its URL", f"registry={URL}/\n"),
    "in the path": ("registry=https://HOST/SECRET/", [], "hold a token", f"registry={URL}\n"),
    "other": ("proxy=http://me:SECRET@HOST/\n#_auth=PAIR", [], "other settings", ""),
    "locked": ("//HOST/:_authToken=SECRET", ["--registries=locked"], "are not open", ""),
    "tunnel": ("//HOST/:_authToken=SECRET", [f"--allow=tls://{HOST}"], "unread", ""),
}


@pytest.mark.parametrize("case", NPMRC_LEFT_OUT)
def test_what_cannot_be_brought_from_npmrc_is_said(anyone, case):
    text, flags, said, inside = NPMRC_LEFT_OUT[case]
    secret = "1a" + os.urandom(12).hex()
    write_npmrc(anyone, text, secret)
    result = anyone.sh("cat ~/.npmrc 2>/dev/null || true", "--personal", *flags)
    assert (result.stdout, said in result.stderr) == (inside, True), result.stderr
    assert anyone.record()["policy"]["credentials"] == []
    assert secret not in result.stderr + json.dumps(anyone.record())


@pytest.mark.agents
def test_npm_and_pnpm_install_from_verdaccio_and_cannot_publish(prefix, tmp_path):
    with (
        fresh_user(prefix, os.geteuid()) as user,
        verdaccio(user, tmp_path) as port,
        front(user, "nginx", Site(port, True, (HOST,))) as nginx,
    ):
        install_node_tools(user, "pnpm")
        password = made_up_key()
        token = add_user(port, "me", password)
        scope = f"@private:registry={URL}/\n"
        write_npmrc(user, scope + "//HOST/:_authToken=${NPM_TOKEN}\n", token)
        user.env["NPM_TOKEN"] = token
        flags = nginx.flags(HOST)
        project_npmrc = {".npmrc": f"{scope}//{HOST}/:_authToken=${{NPM_TOKEN}}\n"}

        # The control: the same token publishes when it is given with --credential.
        manifest = {"name": "@private/library", "version": "1.0.0"}
        files = {"package.json": json.dumps(manifest), "index.js": "console.log('private')"}
        library = user.repo(files | project_npmrc, "library")
        user.sh("npm publish", f"--credential=NPM_TOKEN={HOST}", *flags, cwd=library)
        user.commit(library, {"package.json": json.dumps(manifest | {"version": "2.0.0"})})
        script = "npm view @private/library version; npm publish"
        refused = user.sh(script, "--personal", f"--allow={HOST}", *flags, cwd=library, expect=1)
        assert refused.stdout.startswith("1.0.0\n")
        assert "is read-only" in refused.stderr

        needs = json.dumps({"dependencies": {"@private/library": "*"}})
        repo = user.repo({"package.json": needs, ".gitignore": "node_modules\n*lock*\n"})
        use = "node -r @private/library -e 0"
        script = f"pnpm install >&2; {use}; cat ~/.npmrc /proc/*/environ 2>/dev/null || true"
        result = user.sh(script, "--personal", *flags, cwd=repo)
        assert result.stdout.startswith("private\n")
        assert ("_authToken=" in result.stdout, token in result.stdout) == (True, False)
        assert user.record()["network"]["denied"] == []

        write_npmrc(user, scope + "//HOST/:_auth=PAIR\n", password)
        user.commit(repo, {".npmrc": scope})
        setup = "--setup=npm install --no-audit --fetch-retries=0"
        assert user.sh(use, "--personal", setup, *flags, cwd=repo).stdout == "private\n"
        # A run without --personal is not given that layer, and its own setup has no login.
        assert "E401" in user.sh(use, setup, f"--allow={HOST}", *flags, cwd=repo, expect=125).stderr

        user.commit(repo, project_npmrc)
        user.write(
            user.home / ".config/postern/config.yaml",
            f"setup: {{credentials: {{NPM_TOKEN: {HOST}}}}}",
        )
        assert user.sh(use, setup, *flags, cwd=repo).stdout == "private\n"
