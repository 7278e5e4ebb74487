"""The secret store from outside: its file as the docs describe it, and a mock of AWS KMS."""

import base64
import hashlib
import hmac
import json
import re
import secrets
from pathlib import Path
from typing import Any

from nacl.bindings import crypto_aead_xchacha20poly1305_ietf_decrypt as decrypt

from support.upstream import Request, Response
from support.user import User

KMS_HOST = "kms.eu-west-1.amazonaws.com"
KMS_KEY = "arn:aws:kms:eu-west-1:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab"


def store_path(user: User) -> Path:
    return user.state / "secrets/store.json"


def key_dir(user: User) -> Path:
    return user.home / ".local/share/postern/keys"


def read_entry(user: User, name: str) -> str:
    (entry,) = [x for x in json.loads(store_path(user).read_text())["entries"] if x["name"] == name]
    parts = [entry[part] for part in ["class", "scope", "name", "meta"]]
    binding = json.dumps(parts, separators=(",", ":"), sort_keys=True, ensure_ascii=False).encode()
    plain = (key_dir(user) / entry["key"].removeprefix("local:")).read_bytes()
    for part in ["wrapped", "sealed"]:
        box = base64.b64decode(entry[part])
        plain = decrypt(box[24:], binding, box[:24], plain)
    return str(plain, "utf-8")


def files_that_hold(value: str, top: Path) -> list[Path]:
    forms = [value.encode(), base64.b64encode(value.encode())[:-4], value.encode().hex().encode()]
    files = [path for path in top.rglob("*") if path.is_file() and not path.is_symlink()]
    assert files
    return [path for path in files if any(form in path.read_bytes() for form in forms)]


class Kms:
    """A handler for Upstream, with Encrypt and Decrypt. It checks Signature Version 4."""

    def __init__(self, key: str = KMS_KEY) -> None:
        self.key = key
        self.env = {
            "AWS_ACCESS_KEY_ID": "TESTKEYID",
            "AWS_SECRET_ACCESS_KEY": secrets.token_hex(20),
            "AWS_SESSION_TOKEN": secrets.token_hex(30),
        }
        self.blobs: dict[str, Any] = {}

    def _is_signed(self, request: Request) -> bool:
        form = r"AWS4-HMAC-SHA256 Credential=TESTKEYID/(\S+), SignedHeaders=(\S+), Signature=(\w+)"
        match = re.fullmatch(form, request.headers["authorization"] or "")
        if not match:
            return False
        scope, signed, signature = match.groups()
        names, moment = signed.split(";"), request.headers["x-amz-date"]
        fields = "".join(f"{name}:{request.headers[name].strip()}\n" for name in sorted(names))
        body = hashlib.sha256(request.body).hexdigest()
        canonical = "\n".join([request.method, request.path, "", fields, signed, body])
        digest = hashlib.sha256(canonical.encode()).hexdigest()
        key = f"AWS4{self.env['AWS_SECRET_ACCESS_KEY']}".encode()
        for part in [*scope.split("/"), "\n".join(["AWS4-HMAC-SHA256", moment, scope, digest])]:
            key = hmac.digest(key, part.encode(), "sha256")
        return (
            key.hex() == signature
            and scope == f"{moment[:8]}/{self.key.split(':')[3]}/kms/aws4_request"
            and {"host", "x-amz-date", "x-amz-target", "x-amz-security-token"} <= set(names)
            and request.headers["x-amz-security-token"] == self.env["AWS_SESSION_TOKEN"]
        )

    def __call__(self, request: Request) -> Response:
        if not self._is_signed(request):
            return Response.json({"__type": "InvalidSignatureException"}, 400)
        asked = request.json()
        assert request.headers["content-type"] == "application/x-amz-json-1.1"
        encrypts = request.headers["x-amz-target"] == "TrentService.Encrypt"
        if asked.get("KeyId", None if encrypts else self.key) != self.key:
            return Response.json({"__type": "NotFoundException"}, 400)
        if encrypts:
            blob = base64.b64encode(secrets.token_bytes(60)).decode()
            self.blobs[blob] = asked
            return Response.json({"CiphertextBlob": blob, "KeyId": self.key})
        sealed = self.blobs.get(asked["CiphertextBlob"])
        if not sealed or sealed["EncryptionContext"] != asked["EncryptionContext"]:
            return Response.json({"__type": "InvalidCiphertextException"}, 400)
        return Response.json({"Plaintext": sealed["Plaintext"], "KeyId": self.key})
