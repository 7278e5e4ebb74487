"""The manifests of packaging/kubernetes, given to a real API server. No kubelet runs them."""

import json
import os
import re
import secrets
import ssl
import uuid

import pytest
from support import SOURCE, deliveries
from support.api import Api
from support.cluster import PROGRAMS, Cluster
from support.github import tokens
from support.image import Container, lead_to
from support.postgres import free_port
from support.preview import Visitor, start_app
from support.upstream import Authority
from support.user import fresh_user
from support.waiting import until

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not PROGRAMS.exists(), reason="needs `scripts/setup cluster`"),
]

MANIFESTS = SOURCE / "packaging/kubernetes"
WORKLOADS = {"postern": "statefulset/server", "postern-workers": "deployment/worker"}
DOMAIN = "postern.svc.cluster.local"
STRICTLY = ["--validate=strict", "--warnings-as-errors"]


@pytest.fixture(scope="module")
def cluster(prefix):
    authority = Authority()
    with fresh_user(prefix, os.geteuid()) as owner:
        made = Cluster(owner, authority)
        made.kubectl("apply", "--server-side", *STRICTLY, "-k", MANIFESTS)
        for namespace in WORKLOADS:
            made.kubectl("create", "-n", namespace, "serviceaccount", "default")
        yield made
    authority.remove()


def pod_of(cluster, namespace):
    """As a controller would make it."""
    template = cluster.get(namespace, WORKLOADS[namespace])["spec"]["template"]
    template["metadata"]["name"] = "one"
    return {"apiVersion": "v1", "kind": "Pod"} | template


def create(cluster, namespace, made, *flags, expect=0):
    argv = ["create", "-n", namespace, *STRICTLY, *flags, "-f-"]
    return cluster.kubectl(*argv, input=json.dumps(made), expect=expect).stderr


def test_the_pods_are_admitted_and_each_selector_finds_its_own(cluster):
    for namespace in WORKLOADS:
        create(cluster, namespace, pod_of(cluster, namespace))

    def found(namespace, labels, kind="pods"):
        wanted = ",".join(f"{key}={value}" for key, value in labels.items())
        return [x["metadata"]["name"] for x in cluster.get(namespace, kind, "-l", wanted)["items"]]

    for namespace, count in [("postern", 3), ("postern-workers", 1)]:
        selectors = [x["spec"]["selector"] for x in cluster.get(namespace, "service,pdb")["items"]]
        assert [found(namespace, x.get("matchLabels", x)) for x in selectors] == [["one"]] * count

    (client,) = cluster.get("postern", "networkpolicy/server")["spec"]["ingress"][0]["from"]
    assert found("", client["namespaceSelector"]["matchLabels"], "ns") == ["postern-workers"]
    policy = cluster.get("postern-workers", "networkpolicy/worker")["spec"]
    (server,) = [x for rule in policy["egress"] for x in rule["to"] if "podSelector" in x]
    (namespace,) = found("", server["namespaceSelector"]["matchLabels"], "ns")
    assert (namespace, found(namespace, server["podSelector"]["matchLabels"])) == (
        "postern",
        ["one"],
    )
    assert "Ingress" in policy["policyTypes"] and "ingress" not in policy


@pytest.mark.parametrize(
    "right, wrong, reason",
    [
        ("livenessProbe:", "livenesProbe:", "livenesProbe"),
        ("hostUsers: false", "hostUsers: true", "`hostUsers` must be false"),
        ("10.0.0.0/8", "10.0.0.0/88", "10.0.0.0/88"),
        ("maxReplicas: 50", "maxReplicas: 1", "minReplicas"),
        ("allowPrivilegeEscalation: false", "allowPrivilegeEscalation: true", "PodSecurity"),
    ],
)
def test_a_broken_manifest_is_refused(cluster, right, wrong, reason):
    text = cluster.kubectl("kustomize", MANIFESTS).stdout
    argv = ["apply", "--server-side", "--dry-run=server", *STRICTLY, "-f-"]
    assert reason in cluster.kubectl(*argv, input=text.replace(right, wrong), expect=1).stderr


def test_a_worker_is_short_of_the_restricted_level_by_three_settings_alone(cluster):
    pod = pod_of(cluster, "postern-workers")
    pod["metadata"]["name"] = "two"
    assert "PodSecurity" in create(cluster, "postern", pod, "--dry-run=server", expect=1)
    context = pod["spec"]["containers"][0]["securityContext"]
    del context["procMount"], context["appArmorProfile"]
    context["seccompProfile"]["type"] = "RuntimeDefault"
    create(cluster, "postern", pod, "--dry-run=server")


def test_the_pods_own_commands_configs_and_probes_work(
    cluster, prefix, anyone, hub, project, postgres
):
    """The Service leads to server-0, and the test talks to server-1."""
    port, authority, key_id = free_port(), hub.upstream.authority, str(uuid.uuid4())
    addresses = {"server-0": "127.0.0.2", "server-1": "127.0.0.1"}
    hosts = f"127.0.0.2 server.{DOMAIN}\n"
    hosts += "".join(f"{address} {name}.peers.{DOMAIN}\n" for name, address in addresses.items())
    names = ["IP:127.0.0.1", f"DNS:server.{DOMAIN}", f"DNS:*.peers.{DOMAIN}"]
    pair = [x.read_bytes() for x in authority.files("localhost", *names)]
    stored = {
        "server": {
            "database": postgres.create().encode(),
            "webhook-secret": f"{deliveries.SECRET}\n".encode(),
            "app.pem": tokens.app_key(),
        },
        "keys": {key_id: secrets.token_bytes(32), "current": f"{key_id}\n".encode()},
        "tls": dict(zip(["tls.crt", "tls.key"], pair, strict=True)),
    }
    image = (SOURCE / "packaging/Containerfile").read_text()

    def start(namespace, name):
        spec = json.loads(json.dumps(pod_of(cluster, namespace)["spec"]).replace("8640", str(port)))
        (container,) = spec["containers"]
        pod = Container(anyone, prefix, hub, name)
        pod.env |= dict(x.split("=") for x in re.search("^ENV (.*)", image, re.M)[1].split())
        pod.env |= {x["name"]: x.get("value", name) for x in container["env"]}
        pod.add_file("/etc/hosts", hosts)
        for mount in container["volumeMounts"]:
            (volume,) = [x for x in spec["volumes"] if x["name"] == mount["name"]]
            if "secret" in volume:
                pod.add_files(mount["mountPath"], stored[volume["secret"]["secretName"]])
            elif "configMap" in volume:
                data = cluster.get(namespace, "configmap", volume["configMap"]["name"])["data"]
                text = data["config.yaml"].replace("8640", str(port))
                text = lead_to(hub, re.sub(r"app_id: \d+", f"app_id: {tokens.APP_ID}", text))
                pod.add_files(mount["mountPath"], {"config.yaml": text.encode()})
            else:
                pod.add_scratch(mount["mountPath"])
        argv = [
            x.replace("$(POD_NAME)", name).replace("0.0.0.0", addresses.get(name, ""))
            for x in container["args"]
        ]
        pod.start(["postern", *argv])
        return pod, container

    servers = [start("postern", name) for name in addresses]
    for server, _ in servers:
        server.wait_for("listening")
    (token,) = re.findall(r"pst_\w+", "".join(server.log() for server, _ in servers))
    team = Api(port, token, tls=ssl.create_default_context(cafile=authority.path))
    assert team.using("").get(servers[1][1]["readinessProbe"]["httpGet"]["path"])
    assert deliveries.deliver(team, ("ping", {})).status == 200
    team.post("/repositories", name=project.name)

    script = (
        'curl -sS -H "Authorization: Bearer $POSTERN_HISTORY_TOKEN" $POSTERN_HISTORY_URL/threads'
    )
    run = team.start(f"{script} >a.json", repository=project.name, publish={})
    (metric,) = cluster.get("postern-workers", "hpa/worker")["spec"]["metrics"]
    series = metric["external"]["metric"]
    labels = ",".join(f'{x}="{y}"' for x, y in series["selector"]["matchLabels"].items())
    assert f"\n{series['name']}{{{labels}}} 1\n" in team.get("/metrics").decode()

    token = team.worker_token()
    stored["worker"] = {"token": token.encode(), "ca.crt": authority.path.read_bytes()}
    worker, container = start("postern-workers", "worker")
    assert f"--slots={metric['external']['target']['averageValue']}" in container["args"]
    probes = [
        container[f"{x}Probe"]["exec"]["command"] for x in ["startup", "liveness", "readiness"]
    ]
    worker.wait_for("worker_ready")
    until(lambda: all(map(worker.passes, probes)))
    assert team.ended(run).get("url") == project.pulls[0]["url"]
    assert json.loads(project.git("show", f"postern/{run['id']}:a.json"))["untrusted"]

    thread = team.post("/threads")
    dashboard = Visitor(port, "https://postern.example.com", team.tls).sign_in(team.token)
    assert dashboard.enter(start_app(team, thread)).json()["target"] == "/echo"

    worker.terminate("postern-worker")
    worker.wait()
    assert team.state(thread)["status"] == "idle"
    assert not any(map(worker.passes, probes))
    for server, _ in servers:
        server.terminate("postern-server")
        server.wait()
