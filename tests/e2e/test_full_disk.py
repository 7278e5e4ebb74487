"""A full disk gives one message that names the cause and the next step, and loses nothing."""

import pytest

PRELUDE = """
mount -t tmpfs -o size=16m small "$SMALL"; export POSTERN_HOME=$SMALL/state
fill() { cat /dev/zero >"$SMALL/filler" 2>/dev/null || true; }
leave() { truncate -s "-$1" "$SMALL/filler"; }
free() { rm "$SMALL/filler"; }
postern run --quiet -- true; postern rm last 2>/dev/null
"""


def on_small_disk(user, script):
    """The script's stderr is what postern said while the disk was full."""
    small = user.mkdir(user.top / "small")
    repo = user.repo()
    command = ["unshare", "-rm", "sh", "-ec", PRELUDE + script]
    result = user.call(*command, cwd=repo, env={"SMALL": str(small)})
    assert result.stderr.count(f"the disk that holds {small}/state is full") == 1, result.stderr
    assert result.stderr.count("free some space there") == 1
    return result


@pytest.mark.parametrize("room", ["0", "16K"])
def test_at_the_start(anyone, room):
    script = f"""fill; leave {room}
        postern run -- echo started || echo "exit $?"
        postern ls >/dev/null 2>"$SMALL/../said"; grep -v 'no runs' "$SMALL/../said" || true
        free; postern run --quiet -- echo again"""
    result = on_small_disk(anyone, script)
    assert result.stdout == "exit 125\nagain\n"
    assert len(result.stderr.splitlines()) == 2


@pytest.mark.parametrize("room", ["0", "256K"], ids=["at the record", "at capture"])
def test_while_a_run_is_going(anyone, room):
    script = f"""mkfifo "$SMALL/../up" "$SMALL/../go"
        postern run -- sh -c 'head -c 1M /dev/urandom >data; echo work >new; echo up; read x' \\
            >"$SMALL/../up" <"$SMALL/../go" &
        exec 3<"$SMALL/../up" 4>"$SMALL/../go"; read x <&3
        fill; leave {room}; exec 4>&-; wait $! || true
        postern ls | grep -c running || true
        free; postern recover 2>/dev/null; postern diff | grep -c '^+work'"""
    result = on_small_disk(anyone, script)
    assert result.stdout == "0\n1\n"
    assert "postern recover" in result.stderr


def test_when_a_thread_is_stopped(anyone):
    script = """id=$(postern thread new); postern thread exec $id -- sh -c 'echo work >new'
        fill; postern thread stop $id || echo "exit $?"
        postern ls >/dev/null
        free; postern thread stop $id 2>/dev/null; postern diff $id | grep -c '^+work'"""
    result = on_small_disk(anyone, script)
    assert result.stdout == "exit 2\n1\n"
