"""Types the manual's blocks of commands, and the examples of `--help`, into a shell beside a server
and the mock GitHub. The agents are stand-ins; test_claude.py and its kin have the real ones."""

import re
from dataclasses import dataclass, field

import pytest
from support import SOURCE, images
from support.chatgpt import Login
from support.edge import made_up_key
from support.postgres import free_port
from support.transcripts import assistant, user, write_claude
from support.upstream import Response

# Lines that this test cannot type, by how they begin, and where they are tried.
ELSEWHERE = {
    "make|sudo make|scripts/setup|sudo apt": "CI, test_install.py and test_deb.py",
    "sudo install|sudo systemd|kubectl|mkdir keys|head -c": "as docs/deploy.md says",
    "docker build|skopeo": "nowhere: they need a daemon or a registry",
    "postern .*--isolation": "test_isolation.py",
    "postern selftest": "test_selftest.py",
    "#!/bin/sh|exec postern gate": "test_gate_hook.py",
    "postern recover": "test_recovery.py",
    "sqlite3|install -D|pg_": "test_server_operation.py",
    "curl .*HISTORY": "test_server_operation.py",
}

# What would not end by itself is left running, once it says that it is ready.
PRELUDE = r"""shopt -s expand_aliases
trap 'for pid in $(jobs -p); do kill $pid || true; done; wait' EXIT
alias team='postern --server $URL'
postern() {
    local home=~/daemon
    case $* in
    serve*) set -- serve --listen=127.0.0.1:$PORT --drain=0 "${@:2}" ;;
    worker*) ;;
    ui* | 'repo update --every'*) home=$POSTERN_HOME ;;
    *) command postern "$@"; return ;;
    esac
    rm -f ~/said
    POSTERN_HOME=$home env postern "$@" >~/said 2>&1 &
    until grep -qsE 'listening|worker_ready|http:|is warm' ~/said; do kill -0 $!; sleep 0.05; done
}
ids() { sed -n 's/^ *"id": "\(.*\)",*$/\1/p'; }
last() { postern "$@" --json | ids | tail -n 1; }
"""
EDIT = "#!/bin/sh\necho $0 $* >>hello.txt\n"
STAND_INS = dict.fromkeys(["claude", "codex", "agent", "npm", "make"], EDIT) | {
    "npx": "#!/bin/sh\nprintf '\\211PNG\\r\\n\\32\\n........' >$4\n",
    "gh": "#!/bin/sh\necho 1234\n",
}
FILES = {
    "hello.txt": "hello\n",
    "deploy-preview": EDIT,
    "scripts/nightly.sh": EDIT,
    ".mcp.json": '{"mcpServers": {"wiki": {"type": "http", "url": "https://wiki.test/mcp"}}}',
}
# Makes the stand-in for Claude Code leave a conversation.
TALKS = "echo 'echo >~/.claude/projects/00000000-0000-4000-8000-000000000000.jsonl' >>~/bin/claude"
SHOT = "--no-repo -- sh -c 'npx a b c $POSTERN_ARTIFACTS/a.png'"
REQUESTS = {"1k3fc7dx09v-1": "${asked[0]}", "1k3fc7dx09v-2": "${asked[1]}"}


def asking(postern):
    """Leaves a run that waits for the two approvals of REQUESTS."""
    return f"""env {postern} run --no-repo -- \\
            curl -sZ --parallel-immediate 'https://ask.test/{{a,b}}' &
        until asked=($({postern} approve --json | ids)); ((${{#asked[@]}} == 2)); do
            sleep 0.05
        done"""


@dataclass
class Page:
    shows: str  # a pattern for what is printed, with `after`
    before: str = ""
    fill: dict[str, str] = field(default_factory=dict)  # what the reader has to put in
    after: str = ""


PAGES = {
    "README.md": Page("(?m)^ M hello.txt", fill={"my-repo": "."}, after="git status -s"),
    "access.md": Page("agent:run:codex", "team member add sam", after="team member ls --json"),
    "agents.md": Page("brokered", fill={"=...": "=$KEY"}),
    "api.md": Page('"status": ?"queued"'),
    "applying.md": Page(
        "(?s)undid the apply.*1 commit and",
        "postern run -- sh -c 'echo >>hello.txt; git commit -qam Edit; touch new'",
    ),
    "approvals.md": Page("(?s)approved.*denied", asking("postern"), REQUESTS),
    "artifacts.md": Page(
        "/shared/psa_",
        f"team run {SHOT}; artifact=$(last --server $URL artifacts last)",
        {
            "artifacts/ID": "artifacts/$artifact",
            "shares/ID": "shares/$(last --server $URL api GET /artifacts/$artifact/shares)",
        },
    ),
    "dashboard.md": Page(
        '"github":true', fill={"=...": "=$KEY"}, after="curl -s localhost:$PORT/api/v1/session"
    ),
    "door.md": Page("modified +hello.txt"),
    "gate.md": Page('"results": ?\\[\\]', after="cat gate.sarif"),
    "github.md": Page("acme/shop/pull/", fill={" ...": ""}),
    "handoff.md": Page("Because", "echo more >>hello.txt", {"--dry-run": "--dry-run --autopush"}),
    "live.md": Page(
        "(?s)applied.*has your edits of 1 file.*both ways",
        "t=$(postern thread new); postern thread exec $t -- touch new; echo x >>hello.txt",
        after="postern thread stop $t",
    ),
    "mcp.md": Page("(?s)tickets.*wiki"),
    "network.md": Page(
        "(?s)(hello.txt.*){3}", "export SERVICE_TOKEN=$KEY", {" ...": " -- npm test"}
    ),
    "personal.md": Page("applied", fill={"=...": "=$KEY"}),
    "previews.md": Page(
        '"credential"',
        "id=$(team thread new --repo acme/shop)",
        {
            "team token new": "tool=$(team token new",
            "tool.example.com": "tool.example.com)",
            "pst_...": "$tool",
            "previews/ID": "previews/$(last --server $URL api GET /threads/$id/previews)",
        },
    ),
    "publishing.md": Page(
        "(?s)pull/.*home/b, 1 commit", "git clone -q --bare . ~/b; git remote add backup ~/b"
    ),
    "resuming.md": Page("(?s)npm test.*--resume .*a test for it", TALKS, after="cat hello.txt"),
    "review.md": Page(
        "Read it",
        """git fetch -q ~/topic topic; git switch -q --detach FETCH_HEAD
        echo '{"summary": "Fine.", "findings": []}' >out.json""",
    ),
    "rootfs.md": Page("npm test", fill={"/srv": "~/..", "npm test": "sh -c 'echo npm test'"}),
    "secrets.md": Page("NPM_TOKEN"),
    "server.md": Page(
        "(?s)Linux.*worker_ready",
        "admin=$POSTERN_TOKEN",
        {
            "export POSTERN_TOKEN=pst_...": "export POSTERN_TOKEN=$(grep -o 'pst_.*' ~/said)",
            "\nalias": "\nkill $!; wait $!; POSTERN_TOKEN=$admin\nalias",
            "postgres://db.example.com/postern": "~/other.db",
            "0.0.0.0:8640": "127.0.0.1:0 --slots 0",
            "8640": "$PORT",
            "team token new workers": "w=$(team token new workers",
            "worker:run": "worker:run)",
            "pst_...": "$w",
        },
        "cat ~/said",
    ),
    "threads.md": Page("pull/"),
    "webhooks.md": Page("^{}$", """echo "{\\"value\\": \\"$KEY\\"}" >secret.json"""),
}


def to_type(lines):
    return [line for line in lines if line and not re.match("|".join(ELSEWHERE), line)]


def typed(page):
    blocks = re.findall(r"(?ms)^```sh\n(.*?)^```", page.read_text())
    return to_type("".join(blocks).replace("\\\n", " ").splitlines())


def manual():
    return {page.name: page for page in [SOURCE / "README.md", *SOURCE.glob("docs/*.md")]}


def test_every_page_with_commands_is_typed():
    assert {name for name, page in manual().items() if typed(page)} == set(PAGES)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in [*SOURCE.glob("*.md"), *SOURCE.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\(([^)#: ]*)(?:#([^)]*))?\)", page.read_text()):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []


@pytest.fixture
def shop(site, hub, anyone):
    """A clone of the manual's repository, whose pull request 12 is open."""
    project = hub.add("acme/shop", FILES)
    project.commit("topic", {"hello.txt": "hello, topic\n"})
    for number in range(11):
        project.open_issue(f"Issue {number}")
    project.open_pull("topic")
    project.git("bundle", "create", "-q", str(anyone.home / "topic"), "topic")
    hub.others["ask.test"] = lambda _: Response()
    site.configure("ask: {hosts: [ask.test]}")
    clone = hub.clone(anyone, project)
    anyone.call("chmod", "+x", "deploy-preview", "scripts/nightly.sh", cwd=clone)
    return clone


def type_in(lines, page, shop, site, hub, anyone):
    home = anyone.home
    for program, text in STAND_INS.items():
        anyone.write(home / "bin" / program, text, 0o755)
    anyone.write(home / ".codex/auth.json", Login().file())
    write_claude(anyone, shop, user("Why?"), assistant("Because."))
    layout = images.Layout(anyone, "images/node")
    layout.tag(layout.image(images.busybox()), "22")
    for file, source in zip(
        ["chain.pem", "key.pem"], hub.upstream.authority.files("x.test"), strict=True
    ):
        anyone.write(home / file, source.read_text())
    keys = dict.fromkeys(["ANTHROPIC", "OPENAI", "GEMINI"], made_up_key())
    env = {f"{provider}_API_KEY": key for provider, key in keys.items()}
    env |= {"PATH": f"{home}/bin:{anyone.env['PATH']}", "ROBOT_KEY": made_up_key()}
    server = site.serve("--slots=2", **env, POSTERN_WEBHOOK_SECRET="")
    server.admin.post("/repositories", name="acme/shop")
    env |= {
        "URL": server.url,
        "PORT": str(free_port()),
        "POSTERN_TOKEN": site.token,
        "KEY": made_up_key(),
    }

    script = "\n".join(lines)
    for old, new in page.fill.items():
        assert old in script
        script = script.replace(old, new)
    script = re.sub(
        r"(?<!public-url )https://postern.example.com|(?<=--server )URL", "$URL", script
    )
    script = re.sub(r"\w+\.pem", r"~/\g<0>", script)
    # What a command would ask for.
    script = re.sub(
        r"(?m)^(postern|team)( --server \S+)? (secret set|mcp add)", r"<<<$KEY \g<0>", script
    )
    whole = f"exec 2>&1\n{PRELUDE}{page.before}\n{script}\n{page.after}\n"
    said = anyone.call("bash", "-e", anyone.write(home / "page", whole), cwd=shop, env=env).stdout

    assert re.search(page.shows, said), said


@pytest.mark.slow
@pytest.mark.parametrize("database", [None], ids=[""])
@pytest.mark.parametrize("name", PAGES)
def test_a_page_works_as_it_is_written(name, shop, site, hub, anyone):
    type_in(typed(manual()[name]), PAGES[name], shop, site, hub, anyone)


def after(steps):
    """The fill that puts each step before the command that needs it."""
    return {command: f"{step}\n{command}" for command, step in steps.items()}


TEAM = "postern --server URL"
LIVE = f"id=$({TEAM} thread new --repo acme/shop)"
EXAMPLES = {
    "local": Page(
        "(?s)pull/13.*approved.*denied.*Because",
        fill=after(
            {
                "postern thread new": "git checkout -q .",
                "postern thread exec": "id=$(last thread ls)",
                "postern resume": f"{TALKS}; postern run -- claude",
                "postern show": "postern run -- make; id=$(last show)",
                "postern sync 1k3fc7dx09v": "made=$id; id=$(postern thread new)",
                "postern publish --draft": "postern thread stop $id; postern rm $id; id=$made",
                "postern export": "echo build >>.git/info/exclude\n"
                "postern run -- sh -c 'mkdir build; touch build/report.html'",
                "postern credential status": "id=$(postern thread new --allow github.com)",
                "postern approve": asking("postern"),
                "postern handoff --dry-run": "git reset -q --hard origin/main; git clean -qf",
            }
        )
        | REQUESTS
        | {"npm ci": "true", "json src": "json scripts", "1k3fc7dx09v": "$id"},
    ),
    "server": Page(
        "(?s)#review.*pull/13.*approved.*denied.*repo:write",
        fill=after(
            {
                f"{TEAM} diff": f"{TEAM} run -- make",
                f"{TEAM} cancel": f"id=$({TEAM} run --detach -- sleep 600)",
                f"{TEAM} rm": f"{TEAM} log --follow $id || true",
                f"{TEAM} thread exec": f"id=$({TEAM} thread new --repo acme/shop --agent claude)",
                f"{TEAM} thread preview": LIVE,
                f"{TEAM} approve": asking(TEAM),
                f"{TEAM} secret rm": f"{TEAM} secret set NPM_TOKEN",
                f"{TEAM} credential rotate": LIVE,
                f"{TEAM} repo add": f"{TEAM} repo rm acme/shop; {TEAM} project add store",
                f"{TEAM} project add store --": f"{TEAM} project rm store",
            }
        )
        | REQUESTS
        | {"ship 12": "ship 11", "1k3fc7dx09v": "$id"},
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("database", [None], ids=[""])
@pytest.mark.parametrize("kind", EXAMPLES)
def test_the_examples_of_the_help_work(kind, shop, site, hub, anyone):
    local, server = (SOURCE / "data/examples.txt").read_text().split("\n\n")[1:]
    lines = to_type((local if kind == "local" else server).splitlines())
    type_in(lines, EXAMPLES[kind], shop, site, hub, anyone)
