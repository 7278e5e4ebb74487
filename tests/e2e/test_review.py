"""postern review on two commits: anchors, checks, settings and output."""

import json

import pytest
from support.model import make_key
from support.review import finding, findings_file, numbered, parse, review
from test_scan import sarif

QUOTED = 'say "hi"\tthere\\.txt'
SPACED = "docs/naïve file.txt"


@pytest.fixture
def repo(anyone):
    repo = anyone.repo({"a.txt": numbered(40)})
    anyone.git(repo, "switch", "-qc", "topic")
    anyone.commit(repo, {"a.txt": numbered(40, at5="five", at30="thirty")})
    return repo


def anchors(result):
    return [(x["path"], x.get("start_line"), x["line"]) for x in result["comments"]]


def on_main(user, repo, files):
    user.git(repo, "switch", "-q", "main")
    user.commit(repo, files)
    user.git(repo, "switch", "-q", "topic")


def test_every_kind_of_change_anchors_as_github_wants_it(anyone, hub):
    before = {
        "old name.txt": numbered(40),
        "moved.txt": "only moved\n" * 9,
        "gone.txt": "bye\n",
        "image.bin": b"\0one",
        "crlf.txt": numbered(20).replace("\n", "\r\n"),
        "bare.txt": "one\ntwo",
        "tricky.txt": "-- a/x\nkept\n",
        "hidden.txt": "one\n",
    }
    after = {
        "old name.txt": None,
        "new name.txt": numbered(40, at20="twenty"),
        "moved.txt": None,
        "b/moved.txt": before["moved.txt"],
        "gone.txt": None,
        "image.bin": b"\0two",
        "crlf.txt": numbered(20, at10="ten").replace("\n", "\r\n"),
        "bare.txt": "one\ntwo\nthree",
        "tricky.txt": "++ b/gone.txt\n@@ -1 +1,99 @@\nkept\n",
        "hidden.txt": "two\n",
        ".gitattributes": "hidden.txt -diff\n",
        QUOTED: "quoted\n",
        SPACED: "spaced\n",
    }
    project = hub.add("acme/project", before)
    project.commit("topic", after)
    project.commit("main", {"later.txt": "not part of it\n"})
    pull = project.open_pull("topic")
    hub.configure(anyone)
    inline = [
        ("bare.txt", 2, 3),
        ("crlf.txt", 7, 13),
        (SPACED, None, 1),
        ("hidden.txt", None, 1),
        ("new name.txt", None, 23),
        (QUOTED, None, 1),
        ("tricky.txt", None, 3),
    ]
    listed = [
        ("bare.txt", 4),
        ("crlf.txt", 14),
        ("gone.txt", 1),
        ("image.bin", 1),
        ("b/moved.txt", 1),
        ("tricky.txt", 4),
        ("old name.txt", 20),
    ]
    given = [finding(path, line, start_line=start) for path, start, line in inline]
    given += [finding(*each) for each in listed] + [finding("later.txt", 1)]
    anyone.postern(
        "review", "--repo=acme/project", "--pr=1", "--findings", findings_file(anyone, given)
    )
    (posted,) = pull["posted_reviews"]
    assert anchors({"comments": pull["posted_comments"]}) == inline
    for path, line in listed[:-1]:
        assert f"`{path}:{line}`" in posted["body"]
    assert "in `new name.txt`:" in posted["body"]
    assert "14 findings. Left out: 1 invalid" in posted["body"]
    assert "does not show 1 binary file" in posted["body"]


def test_a_range_must_lie_in_one_hunk(anyone, repo):
    ranges = [(2, 8), (5, 5), (1, 5), (5, 30), (None, 9), (None, None)]
    result = review(
        anyone,
        repo,
        [finding("a.txt", last, start_line=first, title=f"{first}") for first, last in ranges],
    )
    assert anchors(result) == [("a.txt", None, 5), ("a.txt", 2, 8)]
    assert result["comments"][1].keys() == {
        "path",
        "body",
        "line",
        "side",
        "start_line",
        "start_side",
    }
    assert result.keys() == {"body", "comments"}
    assert result["body"].count("**High**") == 4


def test_paths_are_normalised(anyone, repo):
    same = ["a.txt", "./a.txt", "/repo/a.txt", "b/a.txt", "x/../a.txt", ".\\a.txt"]
    outside = ["../a.txt", "/etc/a.txt", "A.txt", "a.txt\0", "", "/repo/../a.txt"]
    result = review(
        anyone, repo, [finding(path, 5, title=f"No. {n}") for n, path in enumerate(same + outside)]
    )
    assert anchors(result) == [("a.txt", None, 5)] * len(same)
    assert f"{len(outside)} invalid" in result["body"]


def test_what_is_invalid_is_dropped_and_counted(anyone, repo):
    invalid = [
        *(finding("a.txt", line) for line in [-1, "5", 5.5, 2**40, True]),
        finding("a.txt", 5, start_line=6),
        finding("a.txt", 5, severity="urgent"),
        finding("a.txt", 5, title="", body=" "),
        finding("a.txt", 5, body=["x"]),
        "text",
        None,
    ]
    valid = [{"path": "a.txt", "line": 5.0, "severity": "HIGH", "title": "Short"}]
    result = review(anyone, repo, invalid + valid * 2)
    assert [x["body"] for x in result["comments"]] == ["**High**: Short"]
    assert (
        f"1 finding. Left out: {len(invalid)} invalid or outside the diff, 1 reported"
        in result["body"]
    )


def test_the_most_severe_come_first_and_the_whole_fits(anyone, repo):
    many = [
        finding("a.txt", 5, severity="low", title=f"{n}", body="<*&> " * 1000) for n in range(230)
    ]
    result = review(
        anyone, repo, [*many, finding("a.txt", 30, severity="critical")], summary="é" * 99999
    )
    assert len(result["comments"]) == 20
    assert result["comments"][0]["line"] == 30
    assert result["body"].count("**Low**") == 180
    assert "200 findings. Left out: 31 over the limit." in result["body"]
    assert len(result["body"].encode()) < 65536 - 4000


def test_the_settings_are_the_base_commits(anyone, repo):
    settings = (
        "review:\n  min_severity: Medium\n  ignore: ['*.lock', gen/]\n  limits: {comments: 1}\n"
    )
    on_main(anyone, repo, {".postern.yaml": "\ufeff" + settings.replace("\n", "\r\n")})
    anyone.commit(
        repo, {".postern.yaml": "review: {enabled: false}\n", "x/y.lock": "1\n", "x/gen/z": "1\n"}
    )
    given = [finding("a.txt", 5), finding("a.txt", 30), finding("a.txt", 6, severity="low")]
    result = review(anyone, repo, [*given, finding("x/y.lock", 1), finding("x/gen/z", 1)])
    assert anchors(result) == [("a.txt", None, 5)]
    assert "2 findings. Left out: 2 invalid or outside the diff, 1 below" in result["body"]


@pytest.mark.parametrize(
    ("settings", "own", "why"),
    [
        ("{enabled: false}", "{}", "review.enabled is false"),
        ("{enabled: true}", "{enabled: false}", "review.enabled is false"),
        ("{ignore: [/a.txt]}", "{}", "but those in review.ignore"),
        ("{limits: {lines: 3}}", "{}", "4 lines have changed, and review.limits.lines is 3"),
        ("{limits: {lines: 9}}", "{limits: {lines: 2}}", "review.limits.lines is 2"),
    ],
)
def test_a_skipped_review_says_why(anyone, repo, settings, own, why):
    on_main(anyone, repo, {".postern.yaml": f"review: {settings}\n"})
    anyone.write(anyone.home / ".config/postern/config.yaml", f"review: {own}\n")
    done = anyone.postern("review", "--base=main", "--json", cwd=repo)
    assert why in done.stderr
    assert json.loads(done.stdout)["comments"] == []
    assert json.loads(anyone.postern("ls", "--json").stdout) == []


def test_the_default_limits(anyone, repo):
    anyone.commit(repo, {f"f{n}": "x\n" for n in range(99)})
    assert "skipped" not in review(anyone, repo, [])["body"]
    anyone.commit(repo, {"f0": "x\n" * 2898})
    assert "skipped" not in review(anyone, repo, [])["body"]
    anyone.commit(repo, {"f0": "x\n" * 2899})
    assert "limits.lines is 3000" in review(anyone, repo, [])["body"]
    anyone.commit(repo, {"one-more": "x\n"})
    assert (
        "101 files have changed, and review.limits.files is 100" in review(anyone, repo, [])["body"]
    )


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"", "expected near end of file"),
        (b'{"findings": [\n{},\n]}', "line 3, column 1: unexpected token\n"),
        (b'{"findings": [{"title": "cut sh', "premature end of input\n"),
        (b'{"findings": [hunter]}', "invalid token\n"),
        (b"[]", 'a list called "findings"'),
        (b'{"findings": [], "findings": []}', "duplicate object key\n"),
        ('{"findings": []}'.encode("utf-16"), "UTF-16"),
        ('{"findings": []}'.encode("utf-16-le"), "UTF-16"),
        ('{"findings": [\n{"suggestion": "café"}]}'.encode("cp1252"), "line 2 is not UTF-8"),
        (b" " * (2 << 20) + b"{}", "--findings"),
    ],
    ids=[
        "empty",
        "comma",
        "cut",
        "word",
        "list",
        "repeated",
        "utf-16",
        "no-bom",
        "cp1252",
        "large",
    ],
)
def test_what_is_no_review_is_an_error(anyone, repo, content, why):
    path = anyone.write(anyone.home / "f.json", content)
    done = anyone.postern("review", "--base=main", "--findings", path, cwd=repo, expect=2)
    assert (done.stdout, why in done.stderr) == ("", True)


def test_findings_as_people_save_them(anyone, repo):
    text = json.dumps({"findings": [finding("a.txt", 5)]}, indent=1)
    saved = "\ufeff" + text.replace("\n", "\r\n") + "\r\n\r\n"
    flags = ["review", "--base=main", "--findings=-", "--json"]
    assert (
        anyone.postern(*flags, input=saved, cwd=repo).stdout
        == anyone.postern(*flags, input=text, cwd=repo).stdout
    )


def test_the_letter_case_of_a_key_does_not_matter(anyone, repo):
    given = finding("a.txt", 5, start_line=4, suggestion="five = 5")
    titled = {key.title(): value for key, value in given.items()}
    text = json.dumps({"Summary": "One.", "FINDINGS": [titled]})
    done = anyone.postern("review", "--base=main", "--findings=-", "--json", input=text, cwd=repo)
    assert json.loads(done.stdout) == review(anyone, repo, [given], summary="One.")


def test_the_terminal_and_sarif_show_it_safely(anyone, repo):
    key = make_key()
    body = f"Use\x1b[2J {key}\n::error::forged"
    path = findings_file(
        anyone, [finding("a.txt", 5, start_line=4, body=body, suggestion="five = 5")]
    )
    flags = ["review", "--base=main", "--findings", path]
    assert anyone.postern(*flags, cwd=repo).stdout == (
        "| A summary.\n\nhigh  a.txt:4-5  At 5  (bug)\n"
        "  | Use[2J [redacted]\n  | ::error::forged\n  + five = 5\n\n1 finding.\n"
    )
    assert sarif(anyone, *flags, cwd=repo) == (True, [("a.txt", 4)])
    assert key not in anyone.postern(*flags, "--sarif", cwd=repo).stdout


def test_a_suggestion_stays_in_its_fence_and_is_never_altered(anyone, repo):
    escape = "x\n```\n````\n<img src=x> @all\n"
    given = [escape, "a\r\nb", "hidden \u202e turn", f"key = '{make_key()}'"]
    result = review(
        anyone, repo, [finding("a.txt", 5, title=f"{n}", suggestion=x) for n, x in enumerate(given)]
    )
    blocks = [
        [(a.get("info"), text) for kind, a, text in parse(x["body"]) if kind == "code_block"]
        for x in result["comments"]
    ]
    assert blocks == [[("suggestion", escape)], [("suggestion", "a\nb\n")], [], []]


@pytest.mark.parametrize(
    ("flags", "why"),
    [
        ([], "give --base"),
        (["--base=nothing"], "names no commit"),
        (["--pr=x"], "the number"),
        (["--base=main", "--agent=aider"], "cannot review"),
        (["--base=main", "--model=--evil"], "not the name of a model"),
    ],
)
def test_bad_usage_is_named(anyone, repo, flags, why):
    assert why in anyone.postern("review", *flags, cwd=repo, expect=2).stderr


def test_another_tools_habits_are_taken_and_what_is_dropped_is_explained(anyone, repo):
    given = [
        finding(str(repo / "a.txt"), 5, start_line=0, title="Unused", body="x"),
        finding("a.txt", 5, title="Unused", body="y"),
        finding("a.txt", 0),
        finding("a.txt", 5, severity="warning"),
        {"file": "a.txt", "severity": "low", "title": "Unused"},
    ]
    done = anyone.postern(
        "review", "--base=main", "--findings", findings_file(anyone, given), cwd=repo
    )
    assert "3 findings. Left out: 2 invalid" in done.stdout
    assert "finding 5 is dropped: it has no path" in done.stderr
    assert "finding 4 is dropped: its severity is none of" in done.stderr


def test_a_file_moved_in_from_an_ignored_place_anchors_as_a_rename(anyone, repo):
    on_main(anyone, repo, {".postern.yaml": "review: {ignore: [old/]}", "old/x": numbered(50)})
    anyone.git(repo, "rebase", "-q", "main")
    anyone.git(repo, "rm", "-q", "old/x")
    anyone.commit(repo, {"x": numbered(50, at20="twenty"), "old/y": "y\n"})
    result = review(anyone, repo, [finding("x", 2), finding("x", 20), finding("old/y", 1)])
    assert (anchors(result), "1 invalid" in result["body"]) == ([("x", None, 20)], True)


def test_an_answer_is_found_among_an_agents_words(anyone, repo):
    answer = json.dumps({"findings": [finding("a.txt", 5)]})
    words = f"I checked `if (p) {{ free(p); }}`:\n```json\n{answer}\n```\nAnd {{that}} is all."
    preset = {
        "commands": ["printf"],
        "providers": {"own": {"host": "model.test", "model_routes": ["POST /v1/x"]}},
        "review": {"command": ["printf", "%s", words]},
    }
    anyone.write(anyone.home / ".config/postern/config.yaml", json.dumps({"agents": {"a": preset}}))
    assert "1 finding." in anyone.postern("review", "--base=main", "--agent=a", cwd=repo).stdout
