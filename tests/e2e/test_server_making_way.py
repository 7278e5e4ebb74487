"""Which thread sleeps when a run waits for its place."""

import pytest
from support.preview import dashboard, start_app
from support.server import HOLD


@pytest.mark.slow
def test_a_thread_whose_preview_is_in_use_does_not_make_way(site):
    team = site.serve("--slots=3", "--concurrency=2").admin
    watched = team.post("/threads")
    preview = start_app(team, watched)
    site.sql("UPDATE previews SET used = 1")
    visitor = dashboard(team).enter(preview)
    assert visitor.send("/echo").status == 200
    site.sql("UPDATE previews SET used = used - 4 * 60 * 1000")

    # The older thread would be the first to go.
    other = team.post("/threads")
    team.reaches(other, "running")
    team.reaches(team.start(HOLD), "running")
    assert [team.state(x)["status"] for x in [watched, other]] == ["running", "idle"]

    site.sql("UPDATE previews SET used = used - 60 * 1000")
    team.sh("true")
    assert team.state(watched)["status"] == "idle"
