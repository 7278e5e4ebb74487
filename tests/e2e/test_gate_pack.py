"""The gate as a run uses it: hostile packs, the clean pack, and the rest of the request."""

import json
import struct
import zlib

import pytest
from support.gate_case import GateCase, places
from support.git_objects import PERSON, made_up_token, packed, varint

BASE = {"README": "hello\n", "src/a.c": "one\ntwo\nthree\n", "src/b.c": "b\n" * 20}


@pytest.fixture
def case(anyone, prefix):
    return GateCase(anyone, prefix, alone=False)


def kept(case):
    """The ids in the clean pack."""
    case.user.git(case.store, "index-pack", "--strict", case.clean_pack)
    index = case.clean_pack.with_suffix(".idx").read_bytes()
    listing = case.user.call(
        "git", "show-index", "--object-format=sha1", input=index, text=False
    ).stdout.decode()
    return {line.split()[1] for line in listing.splitlines()}


@pytest.mark.parametrize("path", ["new", ".github/new"])
def test_the_clean_pack_holds_what_was_judged_whatever_the_verdict(case, path):
    base = case.start(BASE)
    tip = case.commit({**BASE, path: "x"}, base)
    wanted = case.all.keys() - case.trusted
    case.add("blob", made_up_token())
    report = case.judge(base, tip)
    assert report["verdict"] == ("pass" if path == "new" else "refuse")
    assert kept(case) == wanted


def test_bytes_hidden_in_a_compressed_stream_do_not_survive(case):
    base = case.start(BASE)
    tip = case.commit({**BASE, "a": "x"}, base)
    del case.all[case.add("blob", "x")]
    # Empty stored blocks, whose unused header bits can carry a message.
    padding = b"\xa8\0\0\xff\xff" * 8
    plain = zlib.compress(b"x", 0)
    hostile = case.new_pack(b"\x31" + plain[:2] + padding + plain[2:])
    assert places(case.judge(base, tip, hostile)) == set()
    assert case.add("blob", "x") in kept(case)
    assert padding[:10] not in case.clean_pack.read_bytes()


def test_a_path_into_git_is_not_kept(case):
    assert case.edit(BASE, {".git/hooks/x": "x"})["verdict"] == "refuse"
    assert case.clean_pack.read_bytes() == b""


def test_changes(case):
    edits = {"README": None, "src/a.c": "one\n2\n2\nthree\n", "src/b.c": None}
    case.edit(BASE, edits, {"lib/b.c": BASE["src/b.c"] + "c\n", "pic": b"\0"})
    files = case.changes.pop("files")
    assert case.changes == {"commits": 2, "file_count": 4, "insertions": 3, "deletions": 2}
    assert [tuple(file.values()) for file in files] == [
        ("README", "deleted", 0, 1),
        ("lib/b.c", "renamed", 1, 0, "src/b.c"),
        ("pic", "added", 0, 0),
        ("src/a.c", "modified", 2, 1),
    ]


def test_the_list_of_changes_is_bounded(case):
    report = case.edit(BASE, {f"f/{n}": "" for n in range(1500)})
    assert report["findings"][0]["message"] == "changed files: 1500; the limit is 300"
    assert (case.changes["file_count"], len(case.changes["files"])) == (1500, 1000)


def test_a_reset_to_an_older_commit_is_a_change(case):
    old = case.commit(BASE)
    base = case.commit({**BASE, ".github/x": "x"}, old)
    case.trust()
    assert places(case.judge(base, old)) == {("gate_github_write", ".github/x")}


def test_the_runs_own_values(case):
    value = "correct/horse battery"
    secrets = {"DB_PASSWORD": value, "SHORT": "hello"}
    assert places(case.edit(BASE, {"a": "hello correct/horse"}, secrets=secrets)) == set()
    report = case.edit(BASE, {"a": value, value: "x"}, secrets=secrets, text=f"Done.\n{value}")
    assert [(f["path"], f["line"], f["message"]) for f in report["findings"]] == [
        ("a", 1, "the file holds the value of DB_PASSWORD"),
        ("[redacted]", None, "the path holds the value of DB_PASSWORD"),
        (None, 2, "the text holds the value of DB_PASSWORD"),
    ]
    assert "horse" not in json.dumps([report, case.changes])


def test_the_operator_adds_and_relaxes_paths(case):
    paths = ["deploy/x", ".github/docs/a.md", ".github/docs/a.yml", "a/.git/x", "a/.env"]
    report = case.edit(
        BASE,
        dict.fromkeys(paths, "x"),
        protect=["/Deploy/"],
        unprotect=[".github/**/*.md", "a/"],
    )
    assert {path for _, path in places(report)} == {"deploy/x", ".github/docs/a.yml", "a/.git/x"}


@pytest.mark.parametrize(("limit", "enough"), [("files", 2), ("lines", 4), ("file_bytes", 6)])
def test_the_operator_sets_limits(case, limit, enough):
    step = {"a": "1\n2\n3\n", "b": "1\n"}
    assert places(case.edit(BASE, step, **{limit: enough})) == set()
    (finding,) = case.edit(BASE, step, **{limit: enough - 1})["findings"]
    assert finding["code"] == "diff_too_large"
    assert f"the limit is {enough - 1}" in finding["message"]


def test_running_out_of_time_is_an_error(case):
    report = case.edit(BASE, {f"f/{n}": str(n) for n in range(3000)}, timeout_ms=1)
    assert report["verdict"] == "error"
    assert "within its limit of 1ms" in report["error"]
    assert case.clean_pack.read_bytes() == b""


def delta(base, base_size, size, steps=b""):
    return packed("ref-delta", varint(base_size) + varint(size) + steps, base=base)


def chain(case, depth):
    links = []
    previous = case.add("blob", "00000")
    for n in range(1, depth + 1):
        links.append(delta(previous, 5, 5, b"\x05%05d" % n))
        previous = case.add("blob", b"%05d" % n)
        del case.all[previous]
    return case.new_pack(*links)


LARGE, UNSUPPORTED = "diff_too_large", "unsupported_change"
BAD_PACKS = {
    "empty": (lambda c: b"", UNSUPPORTED, "it is empty"),
    "not-a-pack": (lambda c: b"x" * 100, UNSUPPORTED, "no header"),
    "truncated": (lambda c: c.new_pack()[:-30], UNSUPPORTED, "does not inflate"),
    "trailing-bytes": (lambda c: c.new_pack() + b"x", UNSUPPORTED, "bytes follow"),
    "understated-size": (
        lambda c: c.new_pack(packed("blob", bytes(1 << 20), size=1)),
        UNSUPPORTED,
        "does not inflate",
    ),
    "too-many-objects": (
        lambda c: b"PACK" + struct.pack(">II", 2, 250001) + bytes(20),
        LARGE,
        "250001; the limit is 250000",
    ),
    "huge-object": (
        lambda c: c.new_pack(packed("blob", b"", size=1 << 40)),
        LARGE,
        "the limit is 256 MiB",
    ),
    "huge-delta": (lambda c: c.new_pack(delta("0" * 40, 1, 1 << 30)), LARGE, "limit is 256 MiB"),
    "many-large-deltas": (
        lambda c: c.new_pack(*[delta("0" * 40, 1, 200 << 20)] * 6),
        LARGE,
        "the limit is 1 GiB",
    ),
    "deep-deltas": (lambda c: chain(c, 1001), LARGE, "1001; the limit is 1000"),
}


@pytest.mark.parametrize("name", BAD_PACKS)
def test_bad_pack(case, name):
    make, code, words = BAD_PACKS[name]
    base = case.start(BASE)
    tip = case.commit({**BASE, "a": "x"}, base)
    report = case.judge(base, tip, make(case))
    assert places(report) == {(code, None)}
    assert words in report["findings"][0]["message"]
    assert case.clean_pack.read_bytes() == b""


def test_deltas_at_the_limit_of_depth(case):
    base = case.start(BASE)
    tip = case.commit({**BASE, "a": "x"}, base)
    assert places(case.judge(base, tip, chain(case, 1000))) == set()


def test_a_wrong_checksum_is_an_error(case):
    base = case.start(BASE)
    tip = case.commit({**BASE, "a": "x"}, base)
    assert case.judge(base, tip, case.new_pack()[:-20] + bytes(20))["verdict"] == "error"


def test_a_commit_that_fails_gits_checks(case):
    base = case.start(BASE)
    report = case.judge(base, case.commit(BASE, base, author="nobody 1700000000 +0000"))
    assert places(report) == {(UNSUPPORTED, None)}
    assert "missingEmail" in report["findings"][0]["message"]


def test_a_tag_cannot_stand_for_the_tip(case):
    base = case.start(BASE)
    text = f"object {base}\ntype commit\ntag x\ntagger {PERSON}\n\n{made_up_token()}\n"
    assert places(case.judge(base, case.add("tag", text))) == {(UNSUPPORTED, None)}


@pytest.mark.parametrize("tip", ["HEAD", "--all", "1" * 40, "1" * 64])
def test_a_tip_that_is_no_commit_is_an_error(case, tip):
    assert case.judge(case.start(BASE), tip)["verdict"] == "error"


def test_a_shallow_base(case):
    base = case.commit(BASE, "1" * 40)
    case.trust()
    shallow = case.user.write(case.store / "shallow", base + "\n")
    tip = case.commit({**BASE, "a": "x"}, base)
    assert places(case.judge(base, tip, shallow_file=str(shallow))) == set()
    assert kept(case) == case.all.keys() - case.trusted
