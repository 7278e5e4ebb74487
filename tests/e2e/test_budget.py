"""Counting a run's use of its model, and holding it to a budget."""

import json
import threading

import pytest
from support.edge import denied, made_up_key, python_run
from support.other_models import event_stream, websocket
from support.upstream import Response, Upstream

PRESET = """
agents:
  robot:
    providers:
      main:
        host: a.test
        credentials: [KEY]
        model_routes: [POST /think, GET /think]
        routes: [POST /count]
"""
USAGE = {"input_tokens": 100, "cache_read_input_tokens": 20, "output_tokens": 5}
ASK = 'print(fetch("POST", "/think", "x" * 400, Authorization=os.environ["KEY"])[0])\n'


def answer(_):
    return Response.json({"usage": USAGE})


def run(user, handler, script, *flags, config=""):
    user.write(user.home / ".config/postern/config.yaml", PRESET + config)
    with Upstream(handler) as api:
        argv = python_run(script, "--agent", "robot", *api.flags("a.test"), *flags)
        result = user.call(*argv, env={"KEY": made_up_key()})
    return result, api.requests


def counts(user):
    usage = user.record()["usage"]
    names = ["requests", "estimated_requests", "input_tokens", "cached_tokens", "output_tokens"]
    return tuple(usage[name] for name in names)


def test_only_model_routes_are_counted(anyone):
    result, _ = run(anyone, answer, ASK * 2 + ASK.replace("think", "count"))
    assert counts(anyone) == (2, 0, 240, 40, 10)
    assert "2 requests, 240 tokens in (40 cached), 10 out" in result.stderr
    assert anyone.record()["usage"]["budget_reached"] is None


@pytest.mark.parametrize(
    ("flags", "config", "sent", "reached"),
    [
        (["--max-requests", "2"], "", 2, "requests"),
        (["--max-requests", "3"], "", 3, None),
        (["--max-tokens", "250"], "", 2, "tokens"),
        (["--max-tokens", "251"], "", 3, None),
        ([], "budget: {requests: 1}", 1, "requests"),
    ],
)
def test_a_spent_budget_refuses_the_next_request(anyone, flags, config, sent, reached):
    result, requests = run(anyone, answer, ASK * 3, *flags, config=config)
    assert result.stdout.split() == ["200"] * sent + ["400"] * (3 - sent)
    assert len(requests) == sent
    assert anyone.record()["usage"]["budget_reached"] == reached
    assert denied(anyone) == ({("a.test", "budget_spent")} if reached else set())


@pytest.mark.parametrize("flag", ["--max-requests=2", "--max-tokens=250"])
def test_a_budget_holds_on_one_long_websocket(anyone, flag):
    script = """
import asyncio
from websockets.legacy.client import connect as dial
async def talk():
    headers = {"Authorization": os.environ["KEY"]}
    async with dial("wss://a.test/think", extra_headers=headers) as peer:
        while True:
            await peer.send("{}")
            await peer.recv(), await peer.recv()
for _ in range(2):
    try: asyncio.run(talk())
    except Exception as error: print(error)
"""
    asked = []

    def reply(message):
        asked.append(message)
        return [{"response": {"usage": None}}, {"response": {"usage": USAGE}}]

    result, requests = run(anyone, lambda request: websocket(request, reply), script, flag)
    closed, reopened = result.stdout.splitlines()
    assert "spent its budget" in closed
    assert "400" in reopened
    assert (len(requests), len(asked)) == (1, 2)
    assert counts(anyone) == (2, 0, 240, 40, 10)


@pytest.mark.parametrize("ask", [ASK, ASK.replace("POST", "GET").replace('"x" * 400', "None")])
def test_an_offer_to_upgrade_does_not_make_a_request_free(anyone, ask):
    offer = ask.replace("Authorization", 'Upgrade="websocket", Connection="Upgrade", Authorization')
    _, requests = run(anyone, answer, offer * 3, "--max-requests=1")
    assert len(requests) <= 1


def test_hanging_up_early_is_charged_an_estimate(anyone):
    over = threading.Event()

    def pieces():
        start = {"message": {"usage": {"input_tokens": 70, "output_tokens": 1}}}
        yield f"data: {json.dumps(start)}\n\ndata: {json.dumps({'delta': {'text': 'x' * 800}})}\n\n"
        over.wait(60)

    script = """
web.request("POST", "/think", "x", {"Authorization": os.environ["KEY"]})
response = web.getresponse()
while b"delta" not in response.readline(): pass
web.close()
"""
    result, _ = run(anyone, lambda _: Response(body=pieces()), script + ASK, "--max-tokens", "270")
    over.set()
    assert result.stdout == "400\n"
    assert counts(anyone) == (1, 1, 70, 0, 200)
    assert "estimated for 1" in result.stderr


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        (event_stream([{"choices": [{"delta": {"content": "x" * 40}}]}]), (1, 1, 100, 0, 10)),
        (Response.json({"error": {"message": "overloaded"}}, 529), (1, 0, 0, 0, 0)),
    ],
    ids=["no count", "an error"],
)
def test_an_answer_without_a_count(anyone, response, expected):
    run(anyone, lambda _: response, ASK)
    assert counts(anyone) == expected


def test_a_key_that_is_not_brokered_is_metered_too(anyone):
    script = 'fetch("POST", "/think", "x", **{"Accept-Encoding": "gzip"})'
    _, (request,) = run(anyone, answer, script, "--env", "KEY")
    assert request.headers.get_all("accept-encoding") == ["identity"]
    assert counts(anyone) == (1, 0, 120, 20, 5)


def test_a_budget_that_limits_nothing_says_so(anyone):
    flags = ["--max-tokens", "5", "--credential", "KEY=a.test"]
    assert "limits nothing" in anyone.sh("true", *flags, env={"KEY": made_up_key()}).stderr
    assert "limits nothing" not in run(anyone, answer, "", "--max-tokens", "5")[0].stderr


@pytest.mark.parametrize(("asked", "sent"), [(1, 1), (9, 2)])
def test_a_repository_can_only_lower_the_budget(anyone, asked, sent):
    repo = anyone.repo({".postern.yaml": f"budget: {{requests: {asked}}}\n"})
    anyone.write(anyone.home / ".config/postern/config.yaml", PRESET + "budget: {requests: 2}")
    script = 'curl -s -d x -H "Authorization: $KEY" https://a.test/think;' * 3
    with Upstream(answer) as api:
        flags = ["--agent", "robot", *api.flags("a.test")]
        anyone.sh(script, *flags, cwd=repo, env={"KEY": made_up_key()})
    assert len(api.requests) == sent
