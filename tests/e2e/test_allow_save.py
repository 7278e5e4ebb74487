"""`postern allow --save`, on config files as people write them."""

import os

import pytest
from support.policy import operator_config, policy

# Each file, with + before and after what the command is to add.
FILES = {
    "empty": "+allow:\n  - new.test\n+",
    "only comments": "# später\n# allow:\n+allow:\n  - new.test\n+",
    "other keys": "limits:\n  pids: 99 # few\n\n# end\n+allow:\n  - new.test\n+",
    "no last newline": "registries: none+\nallow:\n  - new.test\n+",
    "document marks": "---\nregistries: none\n+allow:\n  - new.test\n+...\n",
    "only a document mark": "---\n+allow:\n  - new.test\n+",
    "indented": "  registries: none\n+  allow:\n    - new.test\n+",
    "list": "# é😀\nallow:\n    - a.test  # why+\n    - new.test+\n\n# next\nregistries: none\n",
    "flush list": "allow:\n-   a.test+\n-   new.test+\nregistries: none\n",
    "list at the very end": "allow:\n  - a.test+\n  - new.test+",
    "quoted": '\'allow\':\n  - "a.test"+\n  - "new.test"+\n',
    "map last": "allow:\n  - host: a.test\n    routes:\n      - GET /x+\n  - new.test+\n# end\n",
    "folded last": 'allow:\n  - >-\n    a.test+\n  - "new.test"+\n\nregistries: none\n',
    "no value": "allow: # none yet+\n  - new.test+\n#  - a.test\nregistries: none\n",
    "one value": 'allow: +["+a.test+", "new.test"]+ # one\n',
    "brackets": "allow: [a.test+, new.test+] # [x]\n",
    "empty brackets": "allow: [+new.test+]\n",
    "tall brackets": "allow: [\n  a.test+,+ # why+\n  new.test+\n]\n",
    "last comma": "allow: [\n  a.test,+\n  new.test,+\n]\n",
    "json": '{\n  "allow": [\n    "a.test"+,\n    "new.test"+\n  ]\n}\n',
    "json with no list": '{+"allow": ["new.test"], +"registries": "none"}',
    "a key of that name further down": "projects: {}\nenv:\n  allow: x\n+allow:\n  - new.test\n+",
}
SAVED_AS = {
    "plain": lambda text: text.encode(),
    "notepad": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
    "powershell": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
}


def save(user, rule="new.test", *flags, expect=0):
    return user.postern("allow", "--save", *flags, rule, expect=expect).stderr


@pytest.mark.parametrize("name", FILES)
def test_only_the_rule_is_added_and_only_once(anyone, name):
    pieces = FILES[name].split("+")
    before, after = "".join(pieces[::2]), "".join(pieces)
    path = operator_config(anyone, "")
    for encode in SAVED_AS.values() if "\n" in before else [SAVED_AS["plain"]]:
        path.write_bytes(encode(before))
        assert "saved new.test" in save(anyone)
        assert "already in" in save(anyone, "NEW.test:443")
        assert path.read_bytes() == encode(after)


@pytest.mark.parametrize("start", ["", "allow: [z.test]", "allow: ~\n", "{allow: }"])
def test_each_form_of_rule_is_read_back(anyone, start):
    rules = ["*.a.test", "http://b.test", "GET,HEAD c.test/v1/**", "* d.test/x", "tcp://e.test:22"]
    path = operator_config(anyone, start)
    for rule in rules:
        save(anyone, rule)
        assert "already in" in save(anyone, rule)
    found = policy(anyone, None)["policy"]
    assert [
        (each["target"], each.get("routes"))
        for each in found["allow"] + found["tunnels"]
        if each["target"] != "z.test"
    ] == [
        ("*.a.test", None),
        ("b.test:80", None),
        ("c.test", ["GET,HEAD /v1/**"]),
        ("d.test", ["* /x"]),
        ("e.test:22", None),
    ], path.read_text()


def test_a_rule_that_a_map_has_is_not_added_again(anyone):
    operator_config(anyone, "allow: [{host: a.test, routes: [GET /x, GET /y]}]")
    assert "already in" in save(anyone, "GET a.test/y")
    assert "saved" in save(anyone, "a.test")


def test_a_missing_file_is_made(anyone):
    save(anyone)
    save(anyone, "other.test", "--config", anyone.home / "named.yaml")
    path = anyone.home / ".config/postern/config.yaml"
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("allow:\n  - new.test\n", 0o600)
    assert "other.test" in (anyone.home / "named.yaml").read_text()


@pytest.mark.parametrize("link", ["symlink", "dangling", "hard"])
def test_links_and_the_mode_stay(user, link):
    real = user.write(user.home / "dotfiles/postern.yaml", "# mine\n", 0o640)
    path = operator_config(user, "")
    path.unlink()
    if link == "hard":
        os.link(real, path)
    else:
        path.symlink_to("../../dotfiles/postern.yaml")
    if link == "dangling":
        real.unlink()
    save(user)
    assert path.samefile(real)
    assert "new.test" in real.read_text()
    assert link == "dangling" or real.stat().st_mode & 0o777 == 0o640
    assert os.listdir(real.parent) == [real.name]


@pytest.mark.parametrize(
    ("text", "rule", "reason"),
    [
        ("allow: [a.test\n", "new.test", "not valid YAML"),
        ("alow: []\n", "new.test", "did you mean"),
        ("allow: [GET a.test/x]\n", "tls://a.test", "cannot also have routes"),
        ("", "tls://github.com", "without the gate's checks"),
        ("setup: |\n  make", "new.test", "without changing something else"),
    ],
)
def test_a_file_that_cannot_take_the_rule_is_left_alone(anyone, text, rule, reason):
    path = operator_config(anyone, text)
    assert reason in save(anyone, rule, expect=1)
    assert path.read_text() == text


def test_a_misnamed_file_is_not_hidden_by_a_new_one(anyone):
    misnamed = anyone.write(anyone.home / ".config/postern/config.yml", "")
    assert "rename it" in save(anyone, expect=1)
    assert os.listdir(misnamed.parent) == ["config.yml"]
