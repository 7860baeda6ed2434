"""The race of vector indexes: its data, its measure of recall, and the peers hnswlib and FAISS."""

import json
import sys
import time
from bisect import bisect_left
from collections.abc import Callable
from importlib.metadata import version
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from common import THREADS, Vectors, unit_rows

K = 10
JUDGED = 2000  # Recall is measured on so many of the queries.
LINKS, BUILD_EF = 16, 200

Hits: TypeAlias = NDArray[np.int64]
Build = Callable[[Vectors], None]
Search = Callable[[Vectors, int], Hits]


def split() -> int:
    """Hold out a third of the vectors as queries, and find the score of each one's K-th nearest by brute force."""
    vectors = unit_rows(np.random.default_rng(0).permutation(np.load("vectors.npy")))
    queries, stored = np.split(vectors, [len(vectors) // 3])
    np.save("queries.npy", queries)
    np.save("stored.npy", stored)
    blocks = np.array_split(queries[:JUDGED], 20)
    np.save("bars.npy", np.concatenate([np.partition(block @ stored.T, -K)[:, -K] for block in blocks]))
    return len(queries)


def recall(stored: Vectors, queries: Vectors, hits: Hits) -> float:
    """Count by score, so that either of two equal vectors is right."""
    hits = hits[:JUDGED]
    scores = np.einsum("qd,qkd->qk", queries[:JUDGED], stored[hits])
    return float(np.mean((hits >= 0) & (scores >= np.load("bars.npy")[:, None] - 1e-6)))


# Each library is imported only by its own run, so that the other's memory does not count against it.
def with_hnswlib(count: int, dim: int) -> tuple[str, Build, Search]:
    import hnswlib

    index = hnswlib.Index("ip", dim)
    index.init_index(count, M=LINKS, ef_construction=BUILD_EF)
    index.set_num_threads(THREADS)

    def search(queries: Vectors, ef: int) -> Hits:
        index.set_ef(ef)
        return np.asarray(index.knn_query(queries, K)[0], np.int64)

    return f"hnswlib {version('hnswlib')}", index.add_items, search


def with_faiss(_count: int, dim: int) -> tuple[str, Build, Search]:
    import faiss

    index = faiss.IndexHNSWFlat(dim, LINKS, faiss.METRIC_INNER_PRODUCT)
    index.hnsw.efConstruction = BUILD_EF

    def search(queries: Vectors, ef: int) -> Hits:
        index.hnsw.efSearch = ef
        return np.asarray(index.search(queries, K)[1], np.int64)

    return f"FAISS {faiss.__version__} HNSW", index.add, search


def least_ef(enough: Callable[[int], bool], most: int) -> int:
    low, high = K, K
    while high < most and not enough(high):
        low, high = high + 1, 2 * high
    return low + bisect_left(range(low, high), True, key=enough)


def race(library: str, wanted: float, stored: Vectors, queries: Vectors) -> dict[str, object]:
    name, build, search = {"hnswlib": with_hnswlib, "faiss": with_faiss}[library](*stored.shape)
    start = time.perf_counter()
    build(stored)
    built = time.perf_counter() - start
    ef = least_ef(lambda ef: recall(stored, queries, search(queries[:JUDGED], ef)) >= wanted, len(stored))
    start = time.perf_counter()
    hits = search(queries, ef)
    searched = time.perf_counter() - start
    return {"name": name, "build": built, "search": searched, "ef": ef, "recall": recall(stored, queries, hits)}


def run(task: str, *args: str) -> object:
    if task == "split":
        return split()
    stored, queries = np.load("stored.npy"), np.load("queries.npy")
    if task == "recall":
        hits = np.loadtxt("hits.csv", np.int64, delimiter=",", skiprows=1, usecols=1, max_rows=K * JUDGED)
        return recall(stored, queries, hits.reshape(-1, K))
    return race(task, float(args[0]), stored, queries)


if __name__ == "__main__":
    print(json.dumps(run(*sys.argv[1:])))
