"""`postern scan` on real trees."""

import base64
import json
import os
import subprocess

import jsonschema
import pytest
from support import BUILD, SOURCE
from support.git_objects import made_up_token

TOKEN = made_up_token()
MIB = 1 << 20


def scan(user, *paths, expect=1, **options):
    options.setdefault("cwd", user.home)
    return json.loads(user.postern("scan", "--json", *paths, expect=expect, **options).stdout)


def places(report):
    return [(finding["path"], finding["line"]) for finding in report["findings"]]


def test_words_and_statuses(user):
    tree = user.write(user.home / "tree/a.txt", "fine\n").parent
    assert user.postern("scan", ".", cwd=tree).stdout.startswith("no secret in 1 file, 5 ")
    user.write(tree / "b/\x1b[2J", f"\n{TOKEN}\n")
    first, *rest = user.postern("scan", ".", cwd=tree, expect=1).stdout.splitlines()
    assert first.startswith("1 secret in 2 files")
    assert rest == ["  gate_secret  b/\\x1b[2J:2", "    the file holds a GitHub token"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ([], "name what to scan"),
        (["--json", "--sarif", "."], "choose one"),
        (["absent"], "absent: cannot open it: No such file"),
        (["/dev/null"], "neither a file nor a directory"),
    ],
)
def test_bad_usage(anyone, words, said):
    assert said in anyone.postern("scan", *words, expect=2).stderr


def test_a_separator_may_follow_a_path(anyone):
    for name in ["plain", "-dashed", "--"]:
        anyone.write(anyone.home / name, "nothing\n")
    assert "in 2 files" in anyone.postern("scan", "plain", "--", "-dashed").stdout
    assert "in 2 files" in anyone.postern("scan", "plain", "--", "--").stdout


def test_standard_input(anyone):
    assert places(scan(anyone, "-", "-", input=f"a\n{TOKEN}")) == [("-", 2)]
    assert scan(anyone, "-", input="", expect=0)["verdict"] == "pass"


def test_what_a_tree_includes(anyone):
    repo = anyone.repo({".gitignore": "ignored\n"})
    for name in ["ignored", ".hidden", ".git/config.old", "../outside/key"]:
        anyone.write(repo / name, TOKEN)
    (repo / "out").symlink_to("../outside")
    (repo / "file").symlink_to("../outside/key")
    (repo / "loop").symlink_to(".")
    os.mkfifo(repo / "fifo")
    report = scan(anyone, ".", cwd=repo)
    assert places(report) == [(".hidden", 1), ("ignored", 1)]
    assert report["skipped"] == 5
    named = scan(anyone, "out", "file", ".git/", cwd=repo)
    assert places(named) == [(".git/config.old", 1), ("file", 1), ("out/key", 1)]
    assert "neither a file" in scan(anyone, "fifo", cwd=repo, expect=2)["error"]


@pytest.mark.parametrize("closed", ["tree/dir", "tree/dir/file"])
def test_what_cannot_be_opened_is_an_error(anyone, closed):
    anyone.write(anyone.home / "tree/dir/file", "fine")
    anyone.write(anyone.home / "tree/key", TOKEN)
    (anyone.home / closed).chmod(0)
    report = scan(anyone, "tree", expect=2)
    assert (report["verdict"], places(report)) == ("error", [("tree/key", 1)])
    assert report["error"] == f"{closed}: cannot open it: Permission denied"


def test_a_failed_read_is_an_error(anyone):
    result = anyone.call("sh", "-c", "postern scan - < .", expect=2)
    assert "-: cannot read it: Is a directory" in result.stderr


def test_a_secret_in_a_name_is_not_shown(anyone):
    anyone.write(anyone.home / f"tree/{TOKEN}.txt", TOKEN)
    assert places(scan(anyone, "tree")) == [("tree/[redacted].txt", 1)]


def test_order_and_bound(anyone):
    for i in range(300):
        anyone.write(anyone.home / f"tree/{i % 7}/{i}", f"{TOKEN}\n" * 100)
    report = scan(anyone, "tree")
    every = sorted((f"tree/{i % 7}/{i}", line) for i in range(300) for line in range(1, 101))
    assert (places(report), report["omitted"]) == (every[:10000], 20000)


def test_each_secret_of_a_large_file_is_found_once(anyone):
    line = base64.b64encode(TOKEN.encode()).decode().ljust(996) + "\n"
    anyone.write(anyone.home / "large", line * 4000)
    assert places(scan(anyone, "large")) == [("large", n) for n in range(1, 4001)]


@pytest.mark.plain_only("the sanitizers reserve more memory than the limit")
def test_a_file_larger_than_its_memory(anyone):
    with open(anyone.write(anyone.home / "huge", ""), "r+b") as file:
        file.seek(512 * MIB)
        file.write(TOKEN.encode())
    script = "ulimit -d 65536; exec taskset -c $0 postern scan huge"
    core = str(min(os.sched_getaffinity(0)))
    assert "huge:1" in anyone.call("sh", "-c", script, core, cwd=anyone.home, expect=1).stdout


def test_no_finding_in_honest_files():
    """This repository has lockfiles of every kind among its fixtures."""
    listed = subprocess.check_output(
        ["git", "-c", "safe.directory=*", "ls-files", "-z"], cwd=SOURCE
    )
    files = [name for name in listed.decode().split("\0") if (SOURCE / name).is_file()]
    argv = [BUILD / "postern", "scan", "--json", "/usr/include", *files]
    report = json.loads(subprocess.run(argv, cwd=SOURCE, capture_output=True).stdout)
    assert (report["verdict"], report["findings"]) == ("pass", [])
    assert report["files"] > len(files) > 100


@pytest.mark.parametrize("start", [f"https://{TOKEN}@", "https://ci:" + TOKEN[:3:-1] + "@"])
def test_a_token_in_a_lockfiles_url(anyone, start):
    lock = (SOURCE / "tests/fixtures/npm-project/package-lock.json").read_text()
    url = f'"resolved": "{start}registry.internal/a.tgz", "integrity"'
    anyone.write(anyone.home / "package-lock.json", lock.replace('"integrity"', url, 1))
    line = lock[: lock.index('"integrity"')].count("\n") + 1
    assert places(scan(anyone, "package-lock.json")) == [("package-lock.json", line)]


def sarif(user, *words, **options):
    log = json.loads(user.postern(*words, "--sarif", **options).stdout)
    schema = SOURCE / ".tools/sarif/sarif-2.1.0-rtm.5.json"
    assert schema.exists(), "run `scripts/setup test`"
    jsonschema.validate(log, json.loads(schema.read_text()))
    assert TOKEN not in json.dumps(log)
    (run,) = log["runs"]
    assert {result["ruleId"] for result in run["results"]} <= {
        rule["id"] for rule in run["tool"]["driver"]["rules"]
    }
    where = [result["locations"][0]["physicalLocation"] for result in run["results"]]
    found = [(at["artifactLocation"]["uri"], at["region"]["startLine"]) for at in where]
    return run["invocations"][0]["executionSuccessful"], found


def test_sarif(anyone):
    repo = anyone.repo()
    assert sarif(anyone, "scan", ".", cwd=repo) == (True, [])
    assert sarif(anyone, "scan", "absent", expect=2) == (False, [])
    anyone.commit(repo, {"a b:#.txt": f"\n{TOKEN}", ".github/x": "x"}, TOKEN)
    assert sarif(anyone, "scan", ".", cwd=repo, expect=1) == (True, [("a%20b%3A%23.txt", 2)])
    assert sarif(anyone, "scan", repo, expect=1)[1] == [(f"file://{repo}/a%20b%3A%23.txt", 2)]
    done, found = sarif(anyone, "gate", "--base=HEAD~", cwd=repo, expect=1)
    assert (done, sorted(found)) == (True, [(".", 1), (".github/x", 1), ("a%20b%3A%23.txt", 2)])
    assert sarif(anyone, "gate", "--base=nowhere", cwd=repo, expect=2) == (False, [])
