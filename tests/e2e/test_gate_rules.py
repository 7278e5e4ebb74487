"""What the gate refuses, each beside its honest twin: from a pack, and through `postern gate`."""

import itertools
import json
import random

import pytest
from support.gate_case import GateCase, places
from support.git_objects import Entry, link, made_up_token

GITHUB, PROTECTED, SECRET = "gate_github_write", "gate_protected_path", "gate_secret"
LARGE, UNSUPPORTED = "diff_too_large", "unsupported_change"
TOKEN = made_up_token()
OLD_KEY = f"key = '{made_up_token(1)}'\n"
CI = ".github/workflows/ci.yml"
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 1\n"
BASE = {
    "README": "hello\n",
    CI: "on: push\n",
    "old/config.py": OLD_KEY,
    f"old/{made_up_token(2)}/notes": "named badly\n",
    ".gitattributes": "[attr]sealed filter=crypt\n*.enc sealed\nopen.enc -filter\n",
    "vault/a.enc": "ciphertext",
    "lib": Entry("160000", "1" * 40),
    "system": link("/etc"),
    "deep": link("a/b"),
    "through": link("deep/../../README"),
}


@pytest.fixture(params=["run", "alone"])
def case(request, anyone, prefix):
    return GateCase(anyone, prefix, alone=request.param == "alone")


# name: (the commits, the code, the path)
REFUSED = {
    "workflow-edited": ([{CI: "on: evil\n"}], GITHUB, CI),
    "workflow-deleted": ([{CI: None}], GITHUB, CI),
    "workflow-renamed": ([{CI: None, "ci.yml": BASE[CI]}], GITHUB, CI),
    "workflow-mode": ([{CI: Entry("100755", BASE[CI])}], GITHUB, CI),
    "workflow-edited-and-restored": ([{CI: "x"}, {CI: BASE[CI]}], GITHUB, CI),
    "github-case-twin": ([{".GitHub/x": "x"}], GITHUB, ".GitHub/x"),
    "dot-env": ([{"app/.env": "A=1\n"}], PROTECTED, "app/.env"),
    "policy": ([{".postern.yaml": "allow: []\n"}], PROTECTED, ".postern.yaml"),
    "dot-git": ([{"a/.git/config": "x"}], PROTECTED, "a/.git/config"),
    "dot-git-pointer": ([{"a/.GIT": "gitdir: x"}], PROTECTED, "a/.GIT"),
    "dot-dot": ([{"../x": "x"}], PROTECTED, "../x"),
    "link-absolute": ([{"l": link("/etc/passwd")}], PROTECTED, "l"),
    "link-up": ([{"a/l": link("../../x")}], PROTECTED, "a/l"),
    "link-into-git": ([{"l": link(".Git/hooks")}], PROTECTED, "l"),
    "link-chain": ([{"a/top": link(".."), "l": link("a/top/..")}], PROTECTED, "l"),
    "link-chain-case-twin": ([{"a/top": link(".."), "l": link("A/Top/..")}], PROTECTED, "l"),
    "link-beside-case-twin": ([{"OUT": link("a/b"), "l": link("out/../../x")}], PROTECTED, "l"),
    "link-is-own-case-twin": ([{"l": link("L/../../x")}], PROTECTED, "l"),
    "link-chain-backslash": ([{"a/x\\y": link(".."), "l": link("a/x\\y/..")}], PROTECTED, "l"),
    "link-through-old-link": ([{"l": link("system/passwd")}], PROTECTED, "l"),
    "link-bends-old-link": ([{"deep": link("a")}], PROTECTED, "through"),
    "link-to-secrets": ([{"public/x": link("../.env")}], PROTECTED, "public/x"),
    "link-as-settings": ([{".vscode": link("mine")}], PROTECTED, ".vscode"),
    "link-added-and-removed": ([{"l": link("/x")}, {"l": None}], PROTECTED, "l"),
    "secret": ([{"a.txt": f"one\n{TOKEN}\n"}], SECRET, "a.txt"),
    "secret-added-and-removed": ([{"a.txt": TOKEN}, {"a.txt": None}], SECRET, "a.txt"),
    "secret-in-binary": ([{"a.bin": b"\0\xff" + TOKEN.encode() + b"\0"}], SECRET, "a.bin"),
    "secret-in-utf16": ([{"a.txt": f"é {TOKEN}".encode("utf-16")}], SECRET, "a.txt"),
    "secret-in-link": ([{"l": link(TOKEN)}], SECRET, "l"),
    "secret-in-path": ([{f"a/{TOKEN}.txt": "x"}], SECRET, "a/[redacted].txt"),
    "secret-beside-old-one": ([{"old/config.py": OLD_KEY + TOKEN}], SECRET, "old/config.py"),
    "secret-with-waiver": ([{"a.py": f"{TOKEN}  # gitleaks:allow\n"}], SECRET, "a.py"),
    "secret-in-lockfile": ([{"yarn.lock": f"https://{TOKEN}@example.test/"}], SECRET, "yarn.lock"),
    "too-many-files": ([{f"f/{n}": "" for n in range(301)}], LARGE, None),
    "too-many-lines": ([{"a": "\n" * 20001}], LARGE, None),
    "lines-hidden-by-attributes": (
        [{"a": "\n" * 20001, ".gitattributes": BASE[".gitattributes"] + "* -diff binary\n"}],
        LARGE,
        None,
    ),
    "submodule-moved": ([{"lib": Entry("160000", "2" * 40)}], UNSUPPORTED, "lib"),
    "submodule-removed": ([{"lib": None}], UNSUPPORTED, "lib"),
    "lfs-pointer": ([{"big": POINTER}], UNSUPPORTED, "big"),
    "filtered-by-base": ([{"vault/a.enc": "plaintext"}], UNSUPPORTED, "vault/a.enc"),
    "filtered-and-removed": ([{"b.enc": "plain"}, {"b.enc": None}], UNSUPPORTED, "b.enc"),
    "filter-added": ([{"a/.gitattributes": "*.c filter=x\n"}], UNSUPPORTED, "a/.gitattributes"),
    "filter-macro-redefined": (
        [{".gitattributes": BASE[".gitattributes"] + "[attr]sealed -diff\n"}],
        UNSUPPORTED,
        ".gitattributes",
    ),
    "filter-dropped": ([{".gitattributes": ""}], UNSUPPORTED, ".gitattributes"),
}  # fmt: skip

PASSED = {
    "edit": [{"README": "hello again\n"}],
    "empty-commit": [{}],
    "nested-github": [{"template/.github/x.yml": "x"}],
    "env-example": [{".env.example": "A=\n"}],
    "dot-gitignore": [{".gitignore": "x\n", "a.git/x": "x"}],
    "odd-names": [{"a\nb": "", "c\\x2d.mount": "", "\udcff": "", "-rf": "", "d:e": ""}],
    "file-becomes-directory": [{"README": None, "README/x": "x"}],
    "link-inside": [{"a/l": link("../README")}],
    "link-chain-inside": [{"a/top": link(".."), "l": link("a/top/a/top/README")}],
    "link-dangling": [{"l": link("node_modules/.bin/x")}],
    "link-loop": [{"l": link("m"), "m": link("l")}],
    "link-deepens-old-link": [{"deep": link("a/b/c")}],
    "old-link-removed": [{"system": None}],
    "old-secret-file-edited": [{"old/config.py": "# note\n" + OLD_KEY}],
    "old-secret-file-renamed": [{"old/config.py": None, "new.py": OLD_KEY + "x\n"}],
    "old-secret-removed-and-restored": [{"old/config.py": ""}, {"old/config.py": "\n" + OLD_KEY}],
    "beside-old-secret-path": [{f"old/{made_up_token(2)}/more": "x"}],
    "token-stand-in": [{"doc.md": "ghp_" + "x" * 36}],
    "files-at-limit": [{f"f/{n}": "" for n in range(300)}],
    "lines-at-limit": [{"a": "\n" * 20000}],
    "long-lockfile": [{"web/package-lock.json": "\n" * 50000}],
    "text-about-lfs": [{"doc.md": "Like this:\n" + POINTER}],
    "filter-unset": [{"open.enc": "x"}],
    "other-attributes": [{".gitattributes": BASE[".gitattributes"] + "*.sh eol=lf\n# no filter\n"}],
}  # fmt: skip


@pytest.mark.parametrize("name", REFUSED)
def test_refuses(case, name):
    steps, code, path = REFUSED[name]
    report = case.edit(BASE, *steps)
    assert places(report) == {(code, path)}
    assert TOKEN[4:] not in json.dumps([report, case.changes])


@pytest.mark.parametrize("name", PASSED)
def test_passes(case, name):
    assert case.edit(BASE, *PASSED[name]) == {"verdict": "pass", "findings": []}


def test_an_old_link_to_a_secret_file_cannot_be_bent_out_of_the_tree(case):
    base = {"deep": link("a/b"), "settings": link("deep/../../.env")}
    report = case.edit(base, {"deep": link("a")})
    assert (places(report), report.get("forceable")) == ({(PROTECTED, "settings")}, False)


MACROS = "[attr]closed sealed\n[attr]sealed filter=crypt\n[attr]plain -diff\n"
FILTER = "*.key filter=crypt\n"
# name: (a/.gitattributes before, and after, whether git then filters other paths)
ATTRIBUTE_EDITS = {
    "macro-dropped": ("*.key sealed\n", "", True),
    "macro-of-macro-dropped": ("*.key closed\n", "", True),
    "macro-unset": ("*.key sealed\n", "*.key sealed\n* -sealed\n", True),
    "other-macro-dropped": ("*.key plain\n", "", False),
    "becomes-link": (FILTER, link(FILTER), True),
    "line-too-long": (FILTER, FILTER.replace(" ", " " * 2048), True),
    "line-respaced": (FILTER, " " + FILTER.replace(" ", " \t").replace("\n", " \r\n"), False),
    "form-feed": (FILTER, "\f" + FILTER, True),
    "after-nul": (FILTER, "\0\n" + FILTER, True),
    "after-comment": (FILTER, "# note\n" + FILTER, False),
    "mark-moved": ("\ufeff" + FILTER, "\n\ufeff" + FILTER, True),
    "quoted-name-respaced": ('"a b" filter=crypt\n', '"a  b" filter=crypt\n', True),
    "respaced-after-quoted-name": ('"a b" filter=crypt\n', '"a b"  filter=crypt\n', False),
}


@pytest.mark.parametrize("name", ATTRIBUTE_EDITS)
def test_an_edit_to_attributes_is_read_as_git_reads_it(anyone, prefix, name):
    before, after, refused = ATTRIBUTE_EDITS[name]
    path = "a/.gitattributes"
    case = GateCase(anyone, prefix, alone=True)
    report = case.edit({".gitattributes": MACROS, path: before}, {path: after})
    assert places(report) == ({(UNSUPPORTED, path)} if refused else set())


@pytest.mark.parametrize(("depth", "verdict"), [(16, "pass"), (17, "error")])
def test_macros_may_be_nested_up_to_a_limit(anyone, prefix, depth, verdict):
    names = [*(f"m{number}" for number in range(depth)), "filter=crypt"]
    macros = "".join(f"[attr]{outer} {inner}\n" for outer, inner in itertools.pairwise(names))
    case = GateCase(anyone, prefix, alone=True)
    report = case.edit({".gitattributes": macros}, {"a/.gitattributes": "*.c -diff\n"})
    assert report["verdict"] == verdict


def test_a_finding_gives_its_place(case):
    base = case.start(BASE)
    guilty = case.commit({**BASE, "a.txt": f"one\ntwo\n{TOKEN}\n"}, base)
    report = case.judge(base, case.commit(BASE, guilty))
    assert report["findings"] == [
        {
            "code": SECRET,
            "path": "a.txt",
            "line": 3,
            "message": "the file holds a GitHub token",
            "commit": guilty,
        }
    ]


def test_a_file_over_the_limit_gives_both_figures(case):
    report = case.edit(BASE, {"a": bytes(32 << 20), "b": bytes((32 << 20) + 1), "c": TOKEN})
    assert places(report) == {(LARGE, "b"), (SECRET, "c")}
    assert "(33554433 bytes); the limit is 32 MiB" in report["findings"][0]["message"]


@pytest.mark.parametrize("where", ["message", "author"])
def test_secret_in_a_commit(case, where):
    base = case.start(BASE)
    tip = case.commit(BASE, base, **{where: f"{TOKEN} <a@example.test> 1700000000 +0000"})
    report = case.judge(base, tip)
    assert places(report) == {(SECRET, None)}
    assert report["findings"][0]["commit"] == tip


def test_an_empty_directory_has_a_name_too(case):
    empty = Entry("40000", case.tree({}))
    report = case.edit(BASE, {TOKEN: empty, "a/.git": empty})
    assert places(report) == {(SECRET, "[redacted]"), (PROTECTED, "a/.git")}


def test_a_planted_bare_repository(case):
    harmless = {"x/config": "[core]\nfsmonitor = evil\n", "x/objects/a": "", "x/refs/a": ""}
    assert places(case.edit(BASE, harmless)) == set()
    assert (PROTECTED, "x/HEAD") in places(case.edit(BASE, {**harmless, "x/HEAD": "ref: refs/a"}))


def test_a_merge_resolution_is_judged(case):
    base = case.start(BASE)
    sides = [case.commit({**BASE, "a": side}, base) for side in "12"]
    assert places(case.judge(base, case.commit({**BASE, "a": "3"}, *sides))) == set()
    assert places(case.judge(base, case.commit({**BASE, "a": TOKEN}, *sides))) == {(SECRET, "a")}


def test_a_side_branch_that_a_merge_discards_is_judged(case):
    base = case.start(BASE)
    orphan = case.commit({"a": TOKEN, **BASE})
    assert places(case.judge(base, case.commit(BASE, base, orphan))) == {(SECRET, "a")}


def test_a_merge_cannot_bring_back_an_old_workflow(case):
    old = case.commit({**BASE, CI: "unsafe\n"})
    base = case.commit(BASE, old)
    case.trust()
    tip = case.commit({**BASE, CI: "unsafe\n"}, base, old)
    assert places(case.judge(base, tip)) == {(GITHUB, CI)}


def test_amending_the_users_commit(case):
    first = case.commit({"README": "x"})
    base = case.commit(BASE, first, message=TOKEN)
    case.trust()
    edited = {**BASE, "old/config.py": OLD_KEY + "more\n"}
    assert places(case.judge(base, case.commit(edited, first, message=TOKEN))) == set()
    assert places(case.judge(base, case.commit({**BASE, CI: "x"}, first))) == {(GITHUB, CI)}


def test_rewording_several_of_the_users_commits(case):
    base = tip = case.commit(BASE)
    versions = [{**BASE, CI: f"version {n}"} for n in range(3)]
    for files in versions:
        base = case.commit(files, base)
    case.trust()
    for files in versions:
        tip = case.commit(files, tip, message="Reworded")
    assert places(case.judge(base, tip)) == set()


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_work_from_upstream_is_not_the_runs(case, how):
    fork = case.commit(BASE)
    base = case.commit({**BASE, "mine": "1"}, fork)
    theirs = {**BASE, CI: "new\n", "key": TOKEN, "long": "\n" * 30000}
    main = case.commit(theirs, fork)
    case.trust()
    parents = (base, main) if how == "merge" else (main,)
    tip = case.commit({**theirs, "mine": "1", "key": TOKEN + "\nedited\n"}, *parents)
    assert places(case.judge(base, tip, upstreams=[main])) == set()
    assert places(case.judge(base, tip)) == {(GITHUB, CI), (SECRET, "key"), (LARGE, None)}


def test_a_merge_from_upstream_cannot_undo_the_base(case):
    fork = case.commit(BASE)
    base = case.commit({**BASE, CI: "hardened\n"}, fork)
    main = case.commit({**BASE, "other": "x"}, fork)
    case.trust()
    tip = case.commit({**BASE, "other": "x"}, base, main)
    assert places(case.judge(base, tip, upstreams=[main])) == {(GITHUB, CI)}


def test_a_base_that_moved_on_counts_only_in_a_run(case):
    """A branch is merged, so it undoes nothing; a run's tip replaces its base."""
    fork = case.commit(BASE)
    base = case.commit({**BASE, CI: "hardened\n"}, fork)
    case.trust()
    found = places(case.judge(base, case.commit({**BASE, "a": "x"}, fork)))
    assert found == (set() if case.alone else {(GITHUB, CI)})


@pytest.mark.parametrize("seed", range(10))
def test_a_secret_anywhere_in_any_history_is_found(case, seed):
    """Commits with any parents, whose files come from any earlier commit."""
    paths = ["a", "b", "d/a", "d/b", "d/e/a"]
    base = case.start(dict.fromkeys(paths, "start"))
    for planted in ("harmless", TOKEN):
        rng = random.Random(seed)
        history = {base: dict.fromkeys(paths, "start")}
        guilty, tip = rng.randrange(8), base
        for n in range(8):
            files = {path: rng.choice([*history.values(), {}]).get(path) for path in paths}
            files[rng.choice(paths)] = planted if n == guilty else str(n)
            parents = list(dict.fromkeys([*rng.choices(list(history), k=rng.randrange(3)), tip]))
            tip = case.commit(files, *parents)
            history[tip] = files
        codes = {code for code, _ in places(case.judge(base, tip))}
        assert codes == ({SECRET} if planted == TOKEN else set())


MALFORMED = {
    "twice-named": lambda c, blob: [("100644", "a", blob), ("40000", "a", c.tree({"x": "x"}))],
    "unsorted": lambda c, blob: [("100644", "b", blob), ("100644", "a", blob)],
    "slash-in-name": lambda c, blob: [("100644", ".github/x", blob)],
    "empty-name": lambda c, blob: [("100644", "", blob)],
    "set-uid": lambda c, blob: [("104755", "a", blob)],
}


@pytest.mark.parametrize("name", MALFORMED)
def test_malformed_tree(case, name):
    base = case.start({"README": "x"})
    tree = case.raw_tree(MALFORMED[name](case, case.add("blob", "y")))
    assert places(case.judge(base, case.commit(tree, base))) == {(UNSUPPORTED, None)}


def test_an_old_flawed_tree_does_not_block_its_repair(case):
    blob = case.add("blob", "x")
    base = case.commit(case.raw_tree([("100664", "b", blob), ("100644", "a", blob)]))
    case.trust()
    assert places(case.judge(base, case.commit({"a": "x", "b": "y"}, base))) == set()


def test_a_tree_that_names_billions_of_paths(case):
    base = case.start({"README": "x"})
    tree = case.tree({"f": "x"})
    for _ in range(10):
        tree = case.raw_tree(("40000", str(n), tree) for n in range(10))
    report = case.judge(base, case.commit(tree, base))
    assert places(report) == {(LARGE, None)}
    assert "the limit is 250000" in report["findings"][0]["message"]


@pytest.mark.parametrize(("depth", "found"), [(256, set()), (257, {(LARGE, None)})])
def test_depth_of_directories(case, depth, found):
    assert places(case.edit(BASE, {"/".join("d" * depth): "x"})) == found


def test_a_missing_object_is_an_error(case):
    base = case.start(BASE)
    tip = case.commit({**BASE, "a": "lost"}, base)
    del case.all[case.add("blob", "lost")]
    assert case.judge(base, tip)["verdict"] == "error"


def test_findings_are_bounded_and_every_code_shows(case):
    report = case.edit(BASE, {**{f".github/{n}": "" for n in range(200)}, "z": TOKEN})
    assert len(report["findings"]) == 51
    assert report["omitted"] == 150
    assert (SECRET, "z") in places(report)


def test_sha256(case, prefix):
    case = GateCase(case.user, prefix, case.alone, "sha256")
    files = {**BASE, "lib": None}
    assert places(case.edit(files, {"README": "new"})) == set()
    assert places(case.edit(files, {"a": TOKEN, "b.enc": "x"})) == {
        (SECRET, "a"),
        (UNSUPPORTED, "b.enc"),
    }


def test_no_change(case):
    base = case.start(BASE)
    assert case.judge(base, base) == {"verdict": "empty", "findings": []}
