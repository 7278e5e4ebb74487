"""Real runtimes trust the sandbox's CA with no set-up. test_edge.py has curl, git and Node."""

import json
import shutil
from pathlib import Path

import pytest
from support.edge import python
from support.upstream import Response, Upstream

GO = """package main
import ("io"; "net/http"; "os")
func main() {
    response, err := http.Get("https://a.test/")
    if err != nil { panic(err) }
    io.Copy(os.Stdout, response.Body)
}"""
JAVA = """class Get { public static void main(String[] words) throws Exception {
    java.net.URI.create("https://a.test/").toURL().openStream().transferTo(System.out);
} }"""
CLIENTS = {
    "requests": "python3 -c 'import requests; print(requests.get(\"https://a.test\").text)'",
    "ruby": "ruby -rnet/http -e 'puts Net::HTTP.get(URI(\"https://a.test/\"))'",
    "go": f"echo '{GO}' >get.go; CGO_ENABLED=0 go run get.go",
    "java": f"echo '{JAVA}' >Get.java; java Get.java 2>&1",
}


@pytest.fixture
def site():
    with Upstream(lambda _: Response(200, {"Content-Type": "text/html"}, "trusted")) as upstream:
        yield upstream


def to(site, rule="a.test"):
    return ["--allow", rule, *site.flags("a.test")]


def test_python_in_strict_mode(anyone, site):
    script = """
        import urllib.request
        context = ssl.create_default_context()
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        print(urllib.request.urlopen("https://a.test", context=context).read().decode())
    """
    assert python(anyone, script, *to(site)) == "trusted\n"


def test_outer_roots_join_only_for_a_tunnel_and_without_keys(anyone, site):
    root = site.authority.path.read_text()
    both = anyone.write(
        anyone.home / "both.pem", site.authority.path.with_suffix(".key").read_text() + root
    )

    def bundle(rule):
        return anyone.sh("cat $SSL_CERT_FILE", "--allow", rule, "--upstream-ca", both).stdout

    assert bundle("a.test").count("BEGIN") == 1
    wide = bundle("tls://a.test")
    assert root in wide
    assert Path("/etc/ssl/certs/ca-certificates.crt").read_text()[:1000] in wide
    assert "PRIVATE" not in wide


def test_a_mangled_certificate_among_the_outer_roots_is_passed_over(anyone, site):
    root = site.authority.path.read_text()
    mangled = "-----BEGIN CERTIFICATE-----END CERTIFICATE-----\n"
    env = {"SSL_CERT_FILE": str(anyone.write(anyone.home / "roots.pem", root + mangled))}
    assert root in anyone.sh("cat $SSL_CERT_FILE", "--allow", "tls://a.test", env=env).stdout


@pytest.mark.agents
@pytest.mark.parametrize("client", CLIENTS)
def test_runtime(anyone, site, client):
    assert anyone.sh(CLIENTS[client], *to(site), timeout=240).stdout.strip() == "trusted"


@pytest.mark.agents
def test_jdk_with_a_store_of_its_own(user, site):
    """As SDKMAN installs one. It is a JDK only as far as keytool, the system's, can tell."""
    jdk = user.home / "jdk"
    store = user.write(jdk / "lib/security/cacerts", "the vendor's")
    user.write(jdk / "lib/modules", "")
    user.write(jdk / "bin/java", "", 0o755)
    env = {"PATH": f"{jdk}/bin:{user.env['PATH']}"}
    script = f"keytool -list -v -storepass changeit -keystore {store}"
    assert "Owner: CN=Postern sandbox CA" in user.sh(script, env=env).stdout
    assert store.read_text() == "the vendor's"


@pytest.mark.agents
def test_java_through_a_tunnel(anyone, site):
    assert anyone.sh(CLIENTS["java"], *to(site, "tls://a.test")).stdout == "trusted"


@pytest.mark.agents
def test_cargo(anyone, site):
    found = {"crates": [{"name": "trusted", "max_version": "1.0.0"}], "meta": {"total": 1}}
    index = json.dumps({"dl": "https://a.test/dl", "api": "https://a.test"})
    repo = anyone.repo({"config.json": index})
    site.handler = lambda _: Response.json(found)
    script = f"CARGO_NET_GIT_FETCH_WITH_CLI=true cargo search --index file://{repo} trusted"
    assert 'trusted = "1.0.0"' in anyone.sh(script, *to(site), cwd=repo).stdout


@pytest.mark.agents
@pytest.mark.parametrize("nested", [False, True])
def test_chromium(anyone, site, nested):
    if not shutil.which("chromium", path="/usr/bin"):
        pytest.skip("Ubuntu has Chromium only as a snap, which cannot start in a sandbox")
    script = "chromium --headless --disable-gpu --dump-dom https://a.test/"
    script += "" if nested else " --no-sandbox"
    flags = ["--nested-namespaces"] if nested else []
    assert "<body>trusted</body>" in anyone.sh(script, *flags, *to(site)).stdout
