"""A real kube-apiserver and etcd on loopback. There is no controller and no node."""

import json
import secrets
import subprocess
from typing import Any

from support import SOURCE
from support.github import tokens
from support.postgres import free_port
from support.upstream import Authority
from support.user import User
from support.waiting import until

PROGRAMS = SOURCE / ".tools/kubernetes/bin"


class Cluster:
    """Its processes end with those of `owner`."""

    def __init__(self, owner: User, authority: Authority) -> None:
        self._owner = owner
        store, peers, api = (f"127.0.0.1:{free_port()}" for _ in range(3))
        token = secrets.token_hex(16)
        certificate, key = authority.files("localhost", "IP:127.0.0.1")
        owner.write(owner.home / "tokens.csv", f"{token},operator,1,system:masters\n")
        owner.write(owner.home / "accounts.pem", tokens.app_key())
        self._flags = [f"--server=https://{api}", f"--token={token}"]
        self._flags += [f"--certificate-authority={authority.path}"]
        etcd = f"etcd --listen-client-urls=http://{store} --advertise-client-urls=http://{store}"
        etcd += f" --listen-peer-urls=http://{peers}"
        server = f"""kube-apiserver --etcd-servers=http://{store} --bind-address=127.0.0.1
            --secure-port={api.partition(":")[2]} --advertise-address=127.0.0.1
            --endpoint-reconciler-type=none --service-cluster-ip-range=192.0.2.0/24
            --tls-cert-file={certificate} --tls-private-key-file={key}
            --token-auth-file=tokens.csv --authorization-mode=RBAC
            --service-account-issuer=https://cluster.test --service-account-key-file=accounts.pem
            --service-account-signing-key-file=accounts.pem"""
        path = owner.top / "cluster.log"
        with open(path, "ab") as log:
            started = [
                owner.start(PROGRAMS / name, *flags, stdout=log, stderr=log)
                for name, *flags in [etcd.split(), server.split()]
            ]

        def is_ready() -> bool:
            assert all(x.poll() is None for x in started), path.read_text()
            return self.kubectl("get", "--raw=/readyz", expect=None).returncode == 0

        until(is_ready)

    def kubectl(self, *argv: Any, **options: Any) -> subprocess.CompletedProcess[Any]:
        return self._owner.call(PROGRAMS / "kubectl", *self._flags, *argv, **options)

    def get(self, namespace: str, *argv: str) -> Any:
        return json.loads(self.kubectl("get", "-n", namespace, "-ojson", *argv).stdout)
