"""The secret store."""

import json
import shutil

import pytest
from support.edge import made_up_key
from support.model import HOST, make_key
from support.store import (
    KMS_HOST,
    KMS_KEY,
    Kms,
    files_that_hold,
    key_dir,
    read_entry,
    store_path,
)
from support.terminal import Terminal
from support.upstream import Response, Upstream


def put(user, name, value, *flags, scope="user", **options):
    return user.postern("secret", "set", name, "--scope", scope, *flags, input=value, **options)


def edit_store(user, change):
    store = json.loads(store_path(user).read_text())
    change(store["entries"])
    user.write(store_path(user), json.dumps(store), 0o600)


def test_a_variable_is_injected_redacted_and_gated_and_never_stored_plain(user):
    repo, value = user.repo(), made_up_key()
    user.postern("secret", "set", "SETTING", input=value + "\r\n", cwd=repo)
    assert read_entry(user, "SETTING") == value
    assert user.sh('echo "$SETTING"', cwd=repo).stdout == value + "\n"
    assert user.sh('echo "$SETTING"', cwd=user.repo(name="other")).stdout == "\n"
    assert user.sh('echo "$SETTING"', "--tier=public", cwd=repo).stdout == "\n"
    listings = [user.postern("secret", "ls", *form).stdout for form in [[], ["--json"]]]
    assert [("SETTING" in text, value in text) for text in listings] == [(True, False)] * 2
    assert files_that_hold(value, user.home) == []
    assert "gate_secret" in user.sh("echo $SETTING > leak", cwd=repo, expect=123).stderr
    user.postern("secret", "rm", "SETTING", cwd=repo)
    assert user.sh('echo "$SETTING"', cwd=repo).stdout == "\n"
    assert "there is no" in user.postern("secret", "rm", "SETTING", cwd=repo, expect=1).stderr


def test_the_store_and_its_key_are_not_in_the_sandbox(user):
    put(user, "A", made_up_key())
    shown = user.home / ".local"
    user.sh("true", "--mount", shown)
    user.call("chmod", "-R", "a+rX", shown)
    assert user.sh(f"find {shown} -type f || true", "--mount", shown).stdout == ""


def test_the_narrowest_scope_wins(anyone):
    repo = anyone.repo()
    for scope in ["org", "channel:ops", "user", "repo"]:
        put(anyone, "WHOSE", scope, scope=scope, cwd=repo)
        assert anyone.sh("echo $WHOSE", "--channel=ops", cwd=repo).stdout == scope + "\n"
    assert anyone.sh("echo $WHOSE", "--env", "WHOSE=flag", cwd=repo).stdout == "flag\n"


def test_a_variable_with_hosts_and_a_model_key_stay_outside(anyone):
    token, key = made_up_key(), make_key()
    put(anyone, "TOKEN", token, "--host", "api.test")
    assert "warning" not in put(anyone, "ANTHROPIC_API_KEY", key, "--model").stderr
    script = f"""curl -s -H "Authorization: Bearer $TOKEN" https://api.test/
        curl -s -H "x-api-key: $ANTHROPIC_API_KEY" -d {{}} https://{HOST}/v1/messages; env"""
    with Upstream(lambda _: Response()) as api:
        seen = anyone.sh(script, "--agent=claude", *api.flags("api.test", HOST)).stdout
    assert api.requests[0].headers["authorization"] == f"Bearer {token}"
    assert api.requests[1].headers["x-api-key"] == key
    assert (token in seen, key in seen) == (False, False)
    assert "ANTHROPIC" not in anyone.sh("env").stdout


@pytest.mark.parametrize("flag", ["--host=api.test", "--model"])
def test_a_value_that_no_run_could_broker_is_not_stored(anyone, flag):
    pasted = made_up_key() + "\x1b[201~"
    assert "control character" in put(anyone, "OPENAI_API_KEY", pasted, flag, expect=1).stderr
    assert not store_path(anyone).exists()


def test_a_providers_key_as_a_variable_gets_a_warning(anyone):
    assert "--model" in put(anyone, "OPENAI_API_KEY", made_up_key()).stderr
    assert "--model" in put(anyone, "MINE", make_key()).stderr
    assert "warning" not in put(anyone, "OTHER", made_up_key()).stderr


def test_a_key_that_begins_with_a_slash_is_not_taken_for_a_path(anyone):
    env = {
        "AWS_SECRET_ACCESS_KEY": "/" + "aB3x+Yz7/QwEr" * 3,
        "KEY_FILE": "/home/runner/.ssh/id_ed25519",
        "KEY_DIR": "/Users/Kim/Projects/Site2024/keys",
    }
    script = "echo " + " ".join(f"${name}" for name in env)
    anyone.sh(script, *(f"--env={name}" for name in env), env=env)
    assert anyone.postern("log").stdout.split() == ["*" * 40, env["KEY_FILE"], env["KEY_DIR"]]


def test_a_prompt_does_not_show_the_value(anyone):
    with Terminal(anyone, "postern", "secret", "set", "A", "--scope=user") as terminal:
        terminal.expect("the value of A: ")
        terminal.type("typed-in-secretX\x7f\n")
        terminal.expect("is stored")
    for keys in ["half\x03", "two\nlines\n"]:
        with Terminal(anyone, "postern", "secret", "set", "A", "--scope=user") as spoilt:
            spoilt.expect("the value of A: ")
            spoilt.type(keys)
            spoilt.expect("nothing is stored")
            assert spoilt.modes() == spoilt.first_modes
    assert ("typed" in terminal.seen, read_entry(anyone, "A")) == (False, "typed-in-secret")


@pytest.mark.parametrize(
    ("name", "value", "why"),
    [
        ("A", "", "1 to"),
        ("A", "x" * 16385, "16384"),
        ("A", "a\0b", "text"),
        ("A=hush", "x", "stdin"),
    ],
    ids=["empty", "long", "nul", "argument"],
)
def test_bad_input_is_refused(anyone, name, value, why):
    said = put(anyone, name, value, expect=1).stderr
    assert (why in said, "hush" in said, store_path(anyone).exists()) == (True, False, False)


@pytest.mark.parametrize(
    "change",
    [
        {"name": "OTHER"},
        {"scope": "org"},
        {"meta": {}},
        {"meta": {"hosts": ["evil.test"]}},
        {"class": "model", "name": "ANTHROPIC_API_KEY"},
    ],
    ids=str,
)
def test_a_ciphertext_that_was_moved_does_not_open(anyone, change):
    put(anyone, "TOKEN", made_up_key(), "--host", "api.test")
    anyone.sh("true", "--agent=claude")
    edit_store(anyone, lambda entries: entries[0].update(change))
    result = anyone.sh("echo started", "--agent=claude", expect=125)
    assert (result.stdout, "moved from another name" in result.stderr) == ("", True)


def test_a_rotation_that_is_killed_at_any_step_loses_nothing(anyone):
    values = {name: made_up_key() for name in "AB"}
    for name, value in values.items():
        put(anyone, name, value)
    (first,) = key_dir(anyone).iterdir()
    kills = 0
    for call in ["fsync", "rename,renameat,renameat2", "unlink,unlinkat"]:
        for count in range(1, 20):
            inject = f"--inject={call}:signal=KILL:when={count}"
            strace = [shutil.which("strace"), "-f", "-o/dev/null", inject]
            env = {"ASAN_OPTIONS": "detect_leaks=0"}
            done = anyone.call(*strace, "postern", "secret", "rotate", env=env, expect=None)
            assert {name: read_entry(anyone, name) for name in values} == values
            if done.returncode == 0:
                break
            kills += 1
    assert kills >= 6
    assert not first.exists()
    assert anyone.sh("echo $A").stdout == values["A"] + "\n"


def use_kms(user, api, key, host):
    settings = {
        "secrets": {"kms_key": key},
        "connect_to": [f"{host}:443:127.0.0.1:{api.port}"],
        "upstream_cas": [str(api.authority.path)],
    }
    user.write(user.home / ".config/postern/config.yaml", json.dumps(settings))


@pytest.mark.parametrize(
    ("partition", "region", "domain"),
    [
        ("aws-us-gov", "us-gov-west-1", "amazonaws.com"),
        ("aws-cn", "cn-north-1", "amazonaws.com.cn"),
        ("aws-eusc", "eusc-de-east-1", "amazonaws.eu"),
    ],
)
def test_kms_is_asked_in_the_partition_of_an_alias(anyone, partition, region, domain):
    kms = Kms(f"arn:{partition}:kms:{region}:111122223333:alias/postern")
    anyone.env |= kms.env
    with Upstream(kms) as api:
        use_kms(anyone, api, kms.key, f"kms.{region}.{domain}")
        put(anyone, "A", "a value")
        assert anyone.sh("echo $A").stdout == "a value\n"


def test_kms_wraps_each_key_under_its_name_and_scope(anyone):
    kms, value = Kms(), made_up_key()
    put(anyone, "EARLIER", "from before KMS")
    with Upstream(kms) as api:
        use_kms(anyone, api, KMS_KEY, KMS_HOST)
        for lacking in [{}, kms.env | {"AWS_ACCESS_KEY_ID": ""}]:
            assert "AWS_ACCESS_KEY_ID" in put(anyone, "A", value, env=lacking, expect=1).stderr
        wrong = kms.env | {"AWS_SECRET_ACCESS_KEY": "another"}
        assert "InvalidSignature" in put(anyone, "A", value, env=wrong, expect=1).stderr
        anyone.env |= kms.env
        put(anyone, "A", value)
        (asked,) = kms.blobs.values()
        assert asked["EncryptionContext"] == {
            "postern:class": "variable",
            "postern:name": "A",
            "postern:scope": "user",
        }
        anyone.postern("secret", "rotate")
        assert list(key_dir(anyone).iterdir()) == []
        seen = anyone.sh("echo $A $EARLIER; env").stdout
        assert seen.startswith(f"{value} from before KMS\n")
        assert not any(each in seen for each in kms.env.values())
        assert not any(value.encode() in request.body for request in api.requests)
        assert files_that_hold(value, anyone.home) == []
        edit_store(anyone, lambda entries: entries[1].update(name="B"))
        assert "InvalidCiphertext" in anyone.sh("true", expect=125).stderr


def test_a_runs_own_secrets_are_under_kms_too(anyone):
    kms, repo = Kms(), anyone.repo({".gitignore": "out\n"})
    anyone.env |= kms.env
    with Upstream(kms) as api:
        use_kms(anyone, api, KMS_KEY, KMS_HOST)
        anyone.sh("echo $MY_PASSWORD >out", "--env", "MY_PASSWORD=light-blue", cwd=repo)
        assert not key_dir(anyone).exists()
        refused = anyone.postern("export", "last", "out", ".", cwd=repo, expect=1)
        assert "the value of MY_PASSWORD" in refused.stderr


def test_only_the_agents_own_key_is_opened(anyone):
    put(anyone, "OPENAI_API_KEY", made_up_key(), "--model")
    shutil.rmtree(key_dir(anyone))
    anyone.sh("true", "--agent=claude")
    assert "encryption key is missing" in anyone.sh("true", "--agent=codex", expect=125).stderr
