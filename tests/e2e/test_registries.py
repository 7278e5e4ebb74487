"""What a repository's own files can and cannot open."""

import json

import pytest
from support.upstream import Response, Upstream

NPM = "registry.npmjs.org"
STATUS = "curl -s -o /dev/null -w '%{http_code} '"


@pytest.fixture
def server():
    with Upstream(lambda _: Response(body="served")) as upstream:
        yield upstream


def lockfile(host, name="a"):
    entry = {"version": "1.0.0", "resolved": f"https://{host}/{name}/-/{name}-1.0.0.tgz"}
    return json.dumps({"lockfileVersion": 3, "packages": {f"node_modules/{name}": entry}})


def test_a_subfolder_opens_its_registry_for_reading(anyone, server):
    repo = anyone.repo({"apps/web/package-lock.json": lockfile(NPM)})
    script = f"""
        {STATUS} -u me:made-up -b session=1 -H 'npm-otp: 1' https://{NPM}/any
        {STATUS} -X GET -d text https://{NPM}/any
        {STATUS} -X PUT -d text https://{NPM}/any
        {STATUS} -d '{{}}' https://{NPM}/-/npm/v1/security/advisories/bulk
        {STATUS} https://pypi.org/simple/ || true"""

    result = anyone.sh(script, *server.flags(NPM, "pypi.org"), cwd=repo)

    assert result.stdout.split() == ["200", "403", "403", "200", "000"]
    read, audit = server.requests
    assert {name.lower() for name in read.headers} == {"host", "user-agent", "accept"}
    assert audit.body == b"{}"


def test_another_host_stays_closed_and_its_password_unsaid(anyone, server):
    password = "made-" + "up-word"
    repo = anyone.repo({"package-lock.json": lockfile(f"me:{password}@corp.test")})

    result = anyone.sh(f"{STATUS} https://corp.test/ || true", *server.flags("corp.test"), cwd=repo)
    policy = anyone.postern("policy", cwd=repo)

    assert result.stdout == "000 "
    assert server.requests == []
    assert "corp.test" in policy.stdout
    assert password not in result.stderr + policy.stdout + policy.stderr + str(anyone.record())


def test_a_damaged_lockfile_is_named_and_opens_nothing(anyone, server):
    repo = anyone.repo({"web/package-lock.json": lockfile(NPM)[:-2]})

    result = anyone.sh(f"{STATUS} https://{NPM}/a || true", *server.flags(NPM), cwd=repo)

    assert result.stdout == "000 "
    assert "web/package-lock.json allows no registry or package: line 1" in result.stderr


def test_a_run_cannot_lock_more_for_itself(anyone, server):
    repo = anyone.repo({"package-lock.json": lockfile(NPM), "Gemfile": "gem 'a'\n"})
    script = f"""
        echo '{lockfile(NPM, "b")}' >package-lock.json; git commit -qam More
        {STATUS} https://{NPM}/a
        {STATUS} https://{NPM}/a?text
        {STATUS} https://rubygems.org/ || true
        curl -s https://{NPM}/b"""

    flags = ["--registries", "locked", *server.flags(NPM, "rubygems.org")]
    result = anyone.sh(script, *flags, cwd=repo)

    assert result.stdout.startswith("200 403 000 ")
    assert "the npm package b is not in a committed lockfile" in result.stdout
    assert "Gemfile needs rubygems.org, which stays closed" in result.stderr
    assert [request.target for request in server.requests] == ["/a"]


def test_trust_admits_the_hosts_that_github_redirects_to(anyone):
    assets, archives = "release-assets.githubusercontent.com", "codeload.github.com"
    redirects = {
        "/o/a/releases/download/v1/a.whl": f"{assets}/github-production-release-asset/1/a"
        "?sp=r&skoid=1&sig=a%2Bb&jwt=a.b.c&response-content-disposition=attachment%3B%20a",
        "/o/b/archive/v1.zip": f"{archives}/o/b/zip/v1",
    }

    def github(request):
        to = redirects.get(request.path)
        return Response(302, {"Location": f"https://{to}"}) if to else Response(body="served")

    urls = [f"https://github.com{path}" for path in redirects]
    repo = anyone.repo({"requirements.txt": "\n".join(urls)})
    script = "".join(f"{STATUS} -L {url} || true; " for url in urls)
    script += f"{STATUS} https://{assets}/ || true; {STATUS} -d text https://{assets}/ || true"

    with Upstream(github) as upstream:
        flags = upstream.flags("github.com", assets, archives)
        assert anyone.sh(script, *flags, cwd=repo).stdout.split() == ["000"] * 4
        anyone.postern("trust", "--yes", cwd=repo)
        assert anyone.sh(script, *flags, cwd=repo).stdout.split() == ["200", "200", "200", "403"]


@pytest.mark.parametrize(
    ("file", "download", "other"),
    [
        ("deno.json", "jsr.io/@s/a/meta.json", "jsr.io/api/user"),
        ("package.json", "nodejs.org/dist/v1/node-v1-headers.tar.gz", "nodejs.org/dist/v1/node"),
        ("rust-toolchain.toml", "static.rust-lang.org/dist/a.toml", "static.rust-lang.org/a"),
        (
            ".python-version",
            "github.com/astral-sh/python-build-standalone/releases/download/1/a%2B1.tar.gz",
            "github.com/other/python-build-standalone/releases/download/1/a%2B1.tar.gz",
        ),
        (
            ".python-version",
            "release-assets.githubusercontent.com/github-production-release-asset/162334160/a",
            "release-assets.githubusercontent.com/github-production-release-asset/1/a",
        ),
    ],
)
def test_only_the_paths_of_downloads_are_open(anyone, server, file, download, other):
    repo = anyone.repo({file: "{}"})
    flags = server.flags(download.partition("/")[0])
    script = f"""
        {STATUS} https://{download} || true
        {STATUS} -d text https://{download} || true
        {STATUS} https://{other} || true"""

    assert anyone.sh(script, *flags, cwd=repo).stdout == "200 403 403 "
    assert anyone.sh(script, "--registries=locked", *flags, cwd=repo).stdout == "000 000 000 "
    assert len(server.requests) == 1
