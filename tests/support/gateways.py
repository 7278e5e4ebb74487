"""A model gateway on loopback, beside a stand-in for every provider that must hear nothing."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from support import model
from support.other_models import GEMINI_HOST, OPENAI_HOST
from support.upstream import Handler, Request, Response, Upstream

PROVIDER_HOSTS = (model.HOST, OPENAI_HOST, GEMINI_HOST, "openrouter.ai", "chatgpt.com")


def below(prefix: str, handler: Handler) -> Handler:
    """Serves `handler` under a path prefix, and nothing elsewhere."""

    def serve(request: Request) -> Any:
        if not request.target.startswith(f"{prefix}/"):
            return Response(404)
        return handler(dataclasses.replace(request, target=request.target.removeprefix(prefix)))

    return serve


@contextmanager
def silent_providers() -> Iterator[list[str]]:
    """Gives the flags with which a run could reach the providers, and checks that none did."""
    with Upstream(lambda _: Response(401)) as providers:
        yield providers.flags(*PROVIDER_HOSTS)
    assert providers.connections == [], [request.target for request in providers.requests]
