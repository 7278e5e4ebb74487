"""Slow and pausing readers and writers. The matrix's Python client has a copy inside the run."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Pace:
    piece: int = 1 << 16  # bytes that are read or written at a time
    pause: float = 0  # seconds of rest after the first piece
    gap: float = 0  # seconds of rest after every piece

    def rest(self, before: int, count: int) -> None:
        """To be called after `count` bytes have moved, which followed `before` others."""
        if seconds := (0 if before else self.pause) + self.gap * count / self.piece:
            time.sleep(seconds)

    def pieces(self, source: Any, size: float = math.inf) -> Iterator[bytes]:
        """The first `size` bytes of a file."""
        done = 0
        while done < size and (piece := source.read(min(self.piece, size - done))):
            yield piece
            self.rest(done, len(piece))
            done += len(piece)
