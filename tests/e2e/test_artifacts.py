"""The images and videos that a run leaves, here and on a server."""

import base64
import contextlib
import random
from urllib.parse import urlsplit

from support.api import ALL
from support.preview import Visitor
from support.waiting import until

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
START = f"cd $POSTERN_ARTIFACTS; png() {{ echo {base64.b64encode(PNG).decode()} | base64 -d; }}\n"


def kept(user):
    record = user.record()
    place = user.state / "runs" / record["id"] / "artifacts"
    listed = {x["name"]: x["type"] for x in record.get("artifacts", [])}
    assert sorted(listed) == sorted(x.name for x in place.glob("*"))
    return listed, {x["name"]: x["reason"] for x in record.get("artifacts_left_out", [])}


def test_only_images_and_videos_are_kept_and_no_link_is_followed(user, backend):
    canary = user.write(user.home / "private/photo.png", PNG)
    script = rf"""{START}
        png >shot.png; png >page.html; mkdir -p a/b; printf '\032\105\337\243..' >a/b/clip.webm
        printf '\377\330\377.' >photo; printf '....ftypisom' >film.mp4; png >"$(printf 'e\033[2J')"
        echo '<svg onload="x()"/>' >drawing.svg; echo '<script>' >script.png; : >empty.png
        ln -s {canary} link.png; ln -s {canary.parent} linked; mkfifo pipe.png
        mkdir -p 1/2/3/4/5; png >big.png; truncate -s 33M big.png; png >"$KEY.png"; exit 3"""
    secret = "made-up-" + "k" * 20
    user.postern("secret", "set", "KEY", input=secret, cwd=(repo := user.repo()))
    said = user.sh(script, cwd=repo, expect=3).stderr
    listed, left_out = kept(user)
    assert {x: listed.pop(x) for x in ["photo", "film.mp4", "a_b_clip.webm"]} == {
        "photo": "image/jpeg",
        "film.mp4": "video/mp4",
        "a_b_clip.webm": "video/webm",
    }
    assert list(listed.values()) == ["image/png"] * 4 and "page.html" in listed
    assert secret not in str(listed) and "\033" not in "".join(listed)
    for names, reason in [
        ("drawing.svg script.png empty.png", "is not a PNG"),
        ("link.png linked", "not a regular file"),
        ("" if backend == "gvisor" else "pipe.png", "not a regular"),  # its FIFOs stay inside
        ("big.png", "over 32 MiB"),
        ("1_2_3_4_5", "deep"),
    ]:
        assert all(reason in left_out[name] for name in names.split())
    assert "7 artifacts in" in said and "drawing.svg: the file is not a PNG" in said


def test_a_folder_that_became_a_link_gives_nothing(anyone):
    canary = anyone.write(anyone.home / "private/photo.png", PNG)
    anyone.sh(f"rmdir $POSTERN_ARTIFACTS; ln -s {canary.parent} $POSTERN_ARTIFACTS", "--no-repo")
    assert kept(anyone) == ({}, {})


def test_a_run_keeps_only_so_many_and_so_much(anyone):
    anyone.sh(START + "png >0; for n in $(seq 100); do cp 0 $n; done", "--no-repo")
    listed, left_out = kept(anyone)
    assert (len(listed), len(left_out)) == (100, 1)
    anyone.sh(START + "for n in 1 2 3 4 5; do png >$n; truncate -s 32M $n; done", "--no-repo")
    listed, left_out = kept(anyone)
    assert len(listed) == 4 and "128 MiB in total" in str(left_out)
    anyone.sh(START + "touch $(seq 1001)", "--no-repo")
    assert "over 1000 entries" in str(kept(anyone)[1])


def test_a_thread_keeps_them_as_it_goes(anyone):
    thread = anyone.postern("thread", "new", "--no-repo").stdout.strip()
    for name, expected in [("one", ["one"]), ("two", ["one", "two"])]:
        anyone.postern("thread", "exec", thread, "--", "sh", "-c", f"{START}rm -f *; png >{name}")
        assert list(kept(anyone)[0]) == expected
    anyone.postern("thread", "stop", thread)
    assert list(kept(anyone)[0]) == ["one", "two"]


def test_a_server_serves_them_to_members_and_inert(site, project):
    content = PNG + random.Random(1).randbytes(2_500_000)
    project.commit("main", {"large": content})
    server = site.serve()
    team = server.admin
    team.post("/repositories", name=project.name)
    worker = site.work(team)
    run = team.sh('cp large "$POSTERN_ARTIFACTS/a \\"b\\".html"', repository=project.name)
    worker.stop()
    server.stop()

    team = site.serve().admin
    [artifact] = team.every(f"/runs/{run['id']}/artifacts")
    path = f"/artifacts/{artifact['id']}"
    reply = team.member("reader").send("GET", path)
    assert (reply.body, reply.headers["content-type"]) == (content, "image/png")
    assert reply.headers["x-content-type-options"] == "nosniff"
    policy = reply.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "sandbox" in policy and "script" not in policy
    assert reply.headers["content-disposition"].endswith("a%20%22b%22.html.png")
    for asked, part in [
        ("0-0", content[:1]),
        ("1048570-2097160", content[1048570:2097161]),
        ("2400000-", content[2400000:]),
        ("-5", content[-5:]),
        ("5-99999999", content[5:]),
    ]:
        reply = team.send("GET", path, Range=f"bytes={asked}")
        assert (reply.status, reply.body) == (206, part)
    assert reply.headers["content-range"] == f"bytes 5-{len(content) - 1}/{len(content)}"
    odd = ["9-1", "1-2,4-5", "-", "99999999-", "-0"]
    assert [team.send("GET", path, Range=f"bytes={x}").status for x in odd] == [200] * 3 + [416] * 2

    stranger = team.using(team.post("/workspaces", name="other")["token"])
    narrow = team.using(team.post("/tokens", name="x", grants=ALL | {"repos": []})["token"])
    assert [x.send("GET", path).status for x in [team.using(""), stranger, narrow]] == [
        401,
        404,
        404,
    ]
    listed = site.user.postern(
        "--server",
        f"http://127.0.0.1:{team.port}",
        "api",
        "GET",
        f"/runs/{run['id']}/artifacts",
        env={"POSTERN_TOKEN": team.token},
    )
    assert artifact["id"] in listed.stdout
    team.call("DELETE", f"/runs/{run['id']}")
    assert site.sql("SELECT count(*) FROM artifact_parts") == "0"


def test_a_server_takes_no_workers_word_for_what_it_is(site):
    team = site.serve().admin
    run = team.start("true")
    worker = team.using(team.worker_token())
    lease = team.using(worker.post("/worker/claim", worker="test", protocol=1)["lease"])
    sent = [
        ("page", b"<html>", 6),
        ("huge", PNG, 1 << 30),
        ("half", PNG, 999),
        ("whole", PNG, len(PNG)),
    ]
    for serial, (name, data, size) in enumerate(sent, 1):
        part = {"name": name, "bytes": size, "part": 0, "data": base64.b64encode(data).decode()}
        lease.post(f"/leases/{run['id']}/report", serial=serial, artifact=part)
        shown = [x["name"] for x in team.every(f"/runs/{run['id']}/artifacts")]
        assert shown == (["whole"] if name == "whole" else [])


def test_a_link_needs_the_policy_and_can_be_ended(site, team):
    member = team.member("maker")
    thread = member.post("/threads")
    member.execute(thread, START + "png >a.png; png >b.png")
    other, artifact = sorted(
        member.every(f"/runs/{thread['id']}/artifacts"), key=lambda x: x["name"]
    )
    shares, public = f"/artifacts/{artifact['id']}/shares", team.using("")

    def share():
        made = member.send("POST", shares, {}, Idempotency_Key="same").body
        made["path"] = made["url"].removeprefix(f"http://127.0.0.1:{team.port}")
        assert public.get(made["path"]) == PNG
        return made

    def is_dead(made):
        return public.send("GET", made["path"]).status == 404

    def allow(allowed):
        team.call("PUT", "/workspace/policy", {"share_artifacts": allowed})

    assert "share_artifacts" in member.refusal("POST", shares)
    allow(True)
    first, second, third = share(), share(), share()
    secret = first["path"].rpartition("_")[2]
    assert len(secret) == 64 and secret.encode() not in site.dump()
    assert secret not in str(member.every(shares)) + site.daemons[0].text()
    assert is_dead({"path": first["path"][:-1]})
    member.call("DELETE", f"/shares/{first['id']}")
    assert is_dead(first) and not is_dead(second)

    week = 7 * 24 * 3600 * 1000
    assert week <= second["expires"] - artifact["created"] < week + 60_000
    site.sql(f"UPDATE shares SET expires = expires - {week} WHERE id = '{second['id']}'")
    assert is_dead(second) and [x["id"] for x in member.every(shares)] == [third["id"]]
    allow(False)
    allow(True)
    assert is_dead(third)

    fourth = share()
    member.execute(thread, START + "echo more >>b.png")
    now = {x["name"]: x["id"] for x in member.every(f"/runs/{thread['id']}/artifacts")}
    assert is_dead(fourth) and now["a.png"] == other["id"] and len(now) == 2
    shares = f"/artifacts/{other['id']}/shares"
    fifth = share()
    team.call("DELETE", "/members/maker")
    until(lambda: is_dead(fifth))


def test_a_link_has_only_so_many_downloads_at_once(team):
    team.call("PUT", "/workspace/policy", {"share_artifacts": True})
    run = team.sh(START + "png >big.png; truncate -s 16M big.png")
    (artifact,) = team.every(f"/runs/{run['id']}/artifacts")
    busy, other = (
        urlsplit(team.post(f"/artifacts/{artifact['id']}/shares")["url"]).path for _ in range(2)
    )
    outsider = Visitor(team.port, f"http://127.0.0.1:{team.port}")

    def peek(path):
        return outsider.send(path, Range="bytes=0-3").status

    with contextlib.ExitStack() as unread:
        assert {unread.enter_context(outsider.open(busy)).status for _ in range(16)} == {200}
        assert (peek(busy), peek(other)) == (503, 206)
    until(lambda: peek(busy) == 206)
