"""Puts the whole test run in a network namespace of its own, and gives tests a user and a home."""

import os
import re
import signal

import pytest
from support import backends, ci_cases, is_sanitized, netns, processes
from support.github import GitHub
from support.postgres import Postgres
from support.server import Site
from support.user import fresh_user, installed, ordinary_id


def pytest_generate_tests(metafunc):
    module = metafunc.module.__name__
    if module not in backends.APART and "backend" in metafunc.fixturenames:
        rows = ["namespace"]
        for name in backends.NAMES:
            marks = [pytest.mark.guest]
            if name == "vm" and module not in backends.QUICK_IN_VM:
                marks += [pytest.mark.emulated, pytest.mark.timeout(1800)]
            rows.append(pytest.param(name, marks=marks))
        metafunc.parametrize("backend", rows)


# Before pytest selects by marker.
@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    sanitized = is_sanitized()
    for item in items:
        params = item.callspec.params if hasattr(item, "callspec") else {}
        markers = {marker.name for marker in item.iter_markers()}
        for marker in ci_cases.markers(item.module.__name__, params, markers):
            item.add_marker(marker)
        if sanitized and (marker := item.get_closest_marker("plain_only")):
            item.add_marker(pytest.mark.skip(f"needs the plain build: {marker.args[0]}"))
        name = params.get("backend")
        for pattern, why in backends.DIFFERENCES.get(name, {}).items():
            if re.match(pattern + r"\b", item.name):
                item.add_marker(pytest.mark.skip(f"{name}: {why}"))


@pytest.fixture
def backend():
    """What holds each run. A test that is not in backends.APART is run with each."""
    return "namespace"


def isolate(backend, made):
    if backend in backends.NAMES:
        made.isolation = backends.flags(made.prefix, backend)
        made.server_isolation = backends.config(made.prefix, backend)
    made.slowness = 4 if backend == "vm" else 1
    return made


def pytest_configure(config):
    if hasattr(config, "workerinput"):
        return
    # Every child would inherit what a background job or nohup ignores.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    netns.enter("test")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.failed:
        report.sections.append(("Processes", processes.tree(os.getpid())))


@pytest.fixture(scope="session")
def prefix():
    with installed() as top:
        yield top


@pytest.fixture(params=["root", "ordinary"])
def user(request, prefix, backend):
    """Runs the test twice: as root, and as an ordinary user."""
    if request.param == "root" and os.geteuid() != 0:
        pytest.skip("needs root: run `sudo make test`")
    with fresh_user(prefix, 0 if request.param == "root" else ordinary_id()) as made:
        yield isolate(backend, made)


@pytest.fixture
def anyone(prefix, backend):
    """An ordinary user, for what does not depend on who runs it."""
    with fresh_user(prefix, ordinary_id()) as made:
        yield isolate(backend, made)


@pytest.fixture
def hub():
    with GitHub() as mock:
        yield mock


@pytest.fixture
def project(hub):
    return hub.add("acme/project")


@pytest.fixture
def clone(hub, project, anyone):
    """The project on the machine of `anyone`, whose config has the GitHub App."""
    hub.configure(anyone)
    return hub.clone(anyone, project)


@pytest.fixture(scope="session")
def postgres(prefix):
    with fresh_user(prefix, ordinary_id()) as owner, Postgres(owner) as started:
        yield started


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def database(request):
    """Runs the test on each. It is a URL, or None for SQLite."""
    return request.getfixturevalue("postgres").create() if request.param != "sqlite" else None


@pytest.fixture
def site(hub, anyone, database):
    """A place for servers and workers, with none started."""
    with Site(hub, anyone, database) as made:
        yield made


@pytest.fixture
def team(site, project):
    """The operator's client of a server that has a built-in worker, and has onboarded `project`."""
    admin = site.serve("--slots=4").admin
    admin.post("/repositories", name=project.name)
    return admin
