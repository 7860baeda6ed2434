"""The files and reports that pass between the peers and the Go command."""

import csv
import gzip
import json
import os
from pathlib import Path
from typing import TextIO, TypeAlias

import numpy as np
from numpy.typing import NDArray

Vectors: TypeAlias = NDArray[np.float32]

THREADS = int(os.environ["OMP_NUM_THREADS"])


def open_text(path: str) -> TextIO:
    return gzip.open(path, "rt") if path.endswith(".gz") else open(path)


def read_arcs(path: str, rows: dict[str, int]) -> NDArray[np.int64]:
    """Return each edge both ways, as a 2-by-n array of rows. Ids that are new are added to rows."""
    with open_text(path) as file:
        ends = (rows.setdefault(edge[end], len(rows)) for edge in csv.DictReader(file) for end in ("src", "dst"))
        edges = np.fromiter(ends, np.int64).reshape(-1, 2).T
    return np.hstack([edges, edges[::-1]])


def unit_rows(vectors: Vectors) -> Vectors:
    unit: Vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    return unit


def finish_training(name: str, seconds: float, ids: list[str], vectors: Vectors) -> None:
    """Hand over the vectors at unit length, as Cairn's are, and the time."""
    np.save("peer.npy", unit_rows(vectors))
    Path("peer.ids.txt").write_text("\n".join(ids) + "\n")
    print(json.dumps({"name": name, "seconds": seconds}))
