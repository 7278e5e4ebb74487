"""A directory or an OCI image in place of the host's root."""

import gzip
import json
import os
import shutil
import tarfile
from pathlib import Path

import pytest
from support.images import ARCHITECTURE, Layout, Special, archive, directory, link
from support.live import LiveRun
from support.policy import operator_config, policy, waiting
from support.upstream import Response, Upstream
from test_server_queue import serve
from test_setup import cached, setups

VERSION = "cat /opt/version"


def version(user, root, *flags, **options):
    return user.sh(VERSION, f"--rootfs={root}", *flags, **options).stdout


def refusal(user, root, *flags):
    return user.sh("echo ran", f"--rootfs={root}", *flags, expect=125).stderr


def layout_of(user, files, **options):
    layout = Layout(user)
    layout.tag(layout.image(files, **options))
    return layout


def test_a_directory_is_the_root_and_the_change_comes_out(user):
    files = {"opt/version": "1", "etc/own": "own", "etc/passwd": "own", "run/socket": ""}
    root = directory(user, files)
    repo = user.repo()
    script = f"""{VERSION} >seen; grep -q own /etc/own; grep -q agent /etc/passwd
        test ! -e /usr/bin/git; test ! -e /run; test "$SHELL" = /bin/sh
        for path in /new /usr/new /etc/own /opt/version; do if touch $path; then exit 1; fi; done"""
    user.sh(script, "--rootfs=../../root/", "--apply", cwd=repo)
    assert (repo / "seen").read_text() == "1"
    assert user.record()["rootfs"] == {"path": str(root)}


def test_the_helpers_need_no_library_of_the_root(user):
    names = ["libc.so.6", "libglib-2.0.so.0", "libjansson.so.4"]
    root = directory(user, {f"usr/lib/{name}": "not a library" for name in names})
    call = json.dumps({"tool_name": "Bash", "tool_input": {"command": "sudo true"}})
    flags = [f"--rootfs={root}", "--agent=claude", "--env=LD_LIBRARY_PATH=/usr/lib"]
    said = user.sh("/.postern/hook", *flags, input=call, expect=2).stderr
    assert "there is no root here" in said


def test_an_image_that_umoci_made_is_unpacked_once(user):
    tree = directory(user, {"opt/version": "1", "opt/bin/tool": "#!/bin/sh\necho tool", "gone": ""})
    env = ["PATH=/opt/bin:/bin", "OWN=a=b", "HOME=/nowhere", "MINE=image"]
    for words in [
        ["init", "--layout=image"],
        ["new", "--image=image:v1"],
        ["insert", "--rootless", "--image=image:v1", tree, "/"],
        ["insert", "--rootless", "--image=image:v1", "--whiteout", "/gone"],
        ["config", "--image=image:v1", *(f"--config.env={x}" for x in env)],
    ]:
        user.call("umoci", *words)
    script = 'tool; test ! -e /gone; touch ~/x; echo "$PATH $OWN $MINE"'
    said = user.sh(script, "--rootfs=image", "--env=MINE=flag").stdout
    assert said == "tool\n/opt/bin:/bin:/var/scratch/.cache/installed/bin a=b flag\n"
    (entry,) = json.loads((user.home / "image/index.json").read_text())["manifests"]
    root = user.record()["rootfs"]
    assert (root["path"], root["digest"]) == (str(user.home / "image"), entry["digest"])
    assert entry["digest"] in user.postern("show").stdout

    manifest = user.home / "image/blobs" / entry["digest"].replace(":", "/")
    for layer in json.loads(manifest.read_text())["layers"]:
        manifest.with_name(layer["digest"].partition(":")[2]).unlink()
    assert version(user, "image:v1") == "1"


def test_a_tag_a_digest_or_the_platform_chooses_the_image(anyone):
    layout = Layout(anyone)
    first = layout.tag(layout.image({"opt/version": "1"}), "example.test/tools:1")
    several = [
        layout.image({"opt/version": name}, architecture=name)
        | {"platform": {"os": "linux", "architecture": name}}
        for name in ["s390x", ARCHITECTURE]
    ]
    layout.tag(layout.blob("index.v1+json", {"schemaVersion": 2, "manifests": several}), "2")
    assert version(anyone, f"{layout.path}:example.test/tools:1") == "1"
    assert version(anyone, f"{layout.path}:2") == ARCHITECTURE
    assert anyone.record()["rootfs"]["digest"] == several[1]["digest"]
    assert version(anyone, f"{layout.path}@{first['digest']}") == "1"
    for ending, words in [
        ("", "the layout has several images"),
        (":3", "available tags: example.test/tools:1, 2"),
        (f"@{several[0]['digest']}", "the image is for linux/s390x"),
        ("@sha256:12", "64 hexadecimal digits"),
    ]:
        assert words in refusal(anyone, f"{layout.path}{ending}")


def test_no_symlink_of_a_root_leads_to_the_host(user):
    outside = user.write(user.top / "outside/canary", "canary").parent
    places = ["etc/ssl", "etc/resolv.conf", "var", "tmp", "home", "srv", "opt/jdk/lib/security"]
    files = dict.fromkeys(places, link(str(outside)))
    files |= {"up": link("../" * 20 + str(outside)), "etc/file": link(f"{outside}/canary")}
    script = """cat /etc/file /up/canary /srv/canary 2>/dev/null || :; touch /var/scratch/x /tmp/x
        find / -path /proc -prune -o -name canary -print; readlink /srv"""
    image = layout_of(user, files, env=["JAVA_HOME=/opt/jdk"]).path
    for root in directory(user, files), image:
        assert user.sh(script, f"--rootfs={root}").stdout == f"{outside}\n"
    assert os.listdir(outside) == ["canary"]
    shown = user.sh(script, f"--rootfs={image}", f"--mount={outside}").stdout
    assert shown.startswith("canary" * 3)


def test_umoci_is_confined(user):
    """In its place is one that an image has taken over."""
    outside = user.write(user.top / "outside/canary", "canary", 0o666)
    outside.parent.chmod(0o777)
    script = f"#!/bin/sh\ncat {outside} >&2; echo x >{outside}; echo tried >&2; exit 1"
    taken = user.write(user.top / "bin/umoci", script, 0o755)
    user.env["PATH"] = f"{taken.parent}:{user.env['PATH']}"
    said = refusal(user, layout_of(user, {}).path)
    assert "tried" in said and "No such file" in said
    assert outside.read_text() == "canary"
    assert user.call(taken, expect=1).stderr.startswith("canary")
    assert outside.read_text() == "x\n"


def test_an_image_keeps_no_pipe_device_or_setuid_bit(user):
    files = {
        "opt/pipe": Special(tarfile.FIFOTYPE),
        "opt/device": Special(tarfile.CHRTYPE),
        "opt/setuid": "",
    }
    script = "test ! -e /opt/pipe; test ! -c /opt/device; test -x /opt/setuid -a ! -u /opt/setuid"
    user.sh(script, f"--rootfs={layout_of(user, files).path}")


def test_nothing_is_cached_under_a_digest_that_it_does_not_have(anyone):
    layout = Layout(anyone)
    image = layout.tag(layout.image({"opt/version": "1"}))
    manifest = json.loads(layout.file(image).read_text())
    layer, config = layout.file(manifest["layers"][1]), layout.file(manifest["config"])
    for path, forged, words in [
        (layer, gzip.compress(archive({"opt/version": "2"}), 1, mtime=0), "mismatch"),
        (config, b"{}", "does not match its digest"),
        (layout.file(image), b"{}", "does not match its digest"),
        (layout.path / "index.json", b" " * (1 << 20) + b"{}", "index.json"),
        (
            layout.path / "index.json",
            b'{"manifests": [{"digest": "sha256:../x"}]}',
            "not a SHA-256",
        ),
    ]:
        honest = path.read_bytes()
        path.write_bytes(forged)
        assert words in refusal(anyone, layout.path)
        path.write_bytes(honest)
    moved = layer.rename(anyone.top / "moved")
    layer.symlink_to(moved)
    assert "must be a plain file" in refusal(anyone, layout.path)
    moved.replace(layer)
    assert not list(anyone.state.glob("cache/roots/*/*"))
    assert version(anyone, layout.path) == "1"


def test_an_image_has_its_limits(anyone):
    layout = layout_of(anyone, {"opt/version": "1", "zeros": bytes(24 << 20)})
    assert "the image is over the disk limit" in refusal(anyone, layout.path, "--disk=1M")
    assert "disk limit" in refusal(anyone, layout.path, "--disk=20M")
    assert version(anyone, layout.path, "--disk=60M") == "1"
    layout.tag(layout.image(env=["A=" + "a" * 70000]))
    assert "Env is over the limit" in refusal(anyone, layout.path)
    crowded = directory(anyone, {f"etc/{number}": "" for number in range(701)})
    assert "too many entries" in refusal(anyone, crowded)
    for number in range(20):
        (crowded / f"etc/{number}").unlink()
    anyone.call("sh", "-c", f"ulimit -n 1024; postern run --no-repo --rootfs={crowded} -- env")


def test_what_is_no_root_is_refused(anyone):
    root = directory(anyone, {})
    for path, flags, words in [
        ("debian:12", [], "no such directory"),
        (root / "usr/bin", [], "neither a root file system"),
        (f"{root}:1", [], "only an OCI image layout has tags"),
        (anyone.top, [], f"the directory holds {anyone.home}"),
        (root, ["--isolation=local"], "with isolation local, a run has the host's root"),
    ]:
        assert words in refusal(anyone, path, *flags)


def test_a_repository_needs_trust_or_the_ceiling(anyone):
    root = directory(anyone, {"opt/version": "1"})
    repo = anyone.repo({".postern.yaml": f"rootfs: {root}\n"})
    assert waiting(policy(anyone, repo)) == [f"rootfs {root}"]
    anyone.sh("test -e /usr/bin/git", cwd=repo)
    operator_config(anyone, f"rootfs_ceiling: [{root}-other, {root.parent}]")
    assert policy(anyone, repo)["rootfs"] is None
    operator_config(anyone, f"rootfs_ceiling: [{root}/]")
    assert policy(anyone, repo)["rootfs"] == {"path": str(root)}
    operator_config(anyone, "")
    anyone.postern("trust", cwd=repo)
    assert anyone.sh(VERSION, cwd=repo).stdout == "1"
    anyone.sh("test -e /usr/bin/git", "--rootfs=none", cwd=repo)

    root.symlink_to(root.rename(anyone.top / "elsewhere"))
    assert "a path with no symlink" in anyone.sh("true", cwd=repo, expect=125).stderr
    anyone.commit(repo, {".postern.yaml": "rootfs: image\n"})
    assert "expected a path on the host" in anyone.sh("true", cwd=repo, expect=125).stderr


def test_a_setup_runs_in_the_root_and_again_for_another(anyone):
    layout = Layout(anyone)
    repo = anyone.repo({".postern.yaml": f"setup: {VERSION} >built\n"})
    for number in "121":
        layout.tag(layout.image({"opt/version": number}))
        assert anyone.sh("cat built", f"--rootfs={layout.path}", cwd=repo).stdout == number
    assert len(setups(anyone)) == 2


def test_gc_removes_an_image_unless_it_is_in_use(user):
    flag = f"--rootfs={layout_of(user, {'opt/version': '1'}).path}"
    assert policy(user, None, flag)["rootfs"]["digest"] and not cached(user, "roots")
    live = LiveRun(user, "--no-repo", flag)
    user.postern("gc", "--all")
    live.do(VERSION)
    live.finish()
    thread = user.postern("thread", "new", "--no-repo", flag).stdout.strip()
    user.postern("gc", "--all")
    assert user.postern("thread", "exec", thread, "--", "cat", "/opt/version").stdout == "1"
    user.postern("thread", "stop", thread)
    removed = json.loads(user.postern("gc", "--all", "--json").stdout)["removed"]
    assert [item["kind"] for item in removed] == ["root"] and not cached(user, "roots")


def test_the_hosts_agent_serves_unless_the_root_has_one(anyone):
    operator_config(anyone, "agents: {robot: {commands: [robot], providers: {}}}")
    package = anyone.home / "npm/lib/node_modules/robot"
    anyone.write(package / "words", "host")
    script = '#!/bin/sh\npath=$(readlink "$0"); cat "${path%/*}/words"'
    program = anyone.write(package / "cli", script, 0o755)
    (anyone.mkdir(anyone.home / "npm/bin") / "robot").symlink_to(program)
    anyone.env["PATH"] += f":{anyone.home}/npm/bin"
    for name, files in [("host", {}), ("own", {"usr/bin/robot": "#!/bin/sh\necho -n own"})]:
        root = directory(anyone, files, name)
        assert anyone.postern("run", "--no-repo", "--rootfs", root, "--", "robot").stdout == name

    repo = anyone.repo()
    (anyone.mkdir(repo / "bin") / "robot").symlink_to(program)
    anyone.env["PATH"] = f"{repo}/bin:{anyone.env['PATH']}"
    anyone.sh("test ! -e /.postern/agent", "--agent=robot", "--rootfs=../../host", cwd=repo)


def test_the_edge_and_its_authority_reach_into_a_root(anyone):
    curl = shutil.which("curl")
    needed = [x for x in anyone.call("ldd", curl).stdout.split() if x.startswith("/")]
    files = {path[1:]: Path(path).read_bytes() for path in [curl, *needed]}
    files |= {"etc/ssl/certs/ca-certificates.crt": "own", "etc/ssl/certs/java/cacerts": "own"}
    script = "curl -s https://api.test/; od -An -N4 -tx1 /etc/ssl/certs/java/cacerts"
    with Upstream(lambda _: Response(body="hello")) as upstream:
        flags = [f"--rootfs={directory(anyone, files)}", *upstream.flags("api.test")]
        assert anyone.sh(script, "--allow=api.test", *flags).stdout == "hello fe ed fe ed\n"


@pytest.mark.parametrize("database", [None])
def test_a_project_of_a_server_pins_a_root_within_the_ceiling(site, project):
    image = layout_of(site.user, {"opt/version": "1"}).path
    site.configure(f"rootfs_ceiling: [{image}]\n")
    team = serve(site, project, "--slots=1")
    team.post("/projects", name="shop", options={"settings": {"rootfs": f"{image}:latest"}})
    assert team.sh(VERSION, project="shop")["output"] == "1"
    beyond = {"rootfs": f"{image}/../root"}
    assert "is more than" in team.refusal("POST", "/runs", command=["true"], settings=beyond)
