"""The paper's form of the attributed model in PyTorch, with the loss at linear cost or over n-by-n matrices.

A two-layer GCN gives Z, and Adam minimises a·|ZZ' - TT'| + (1 - a)·|ZZ' - XX'|, with all rows at unit length.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from common import finish_training, open_text, read_arcs, unit_rows

Loss = Callable[[Tensor], Tensor]


class Product(torch.autograd.Function):
    """A sparse product with a ready transpose. PyTorch's own gradient would build one in every epoch."""

    @staticmethod
    def forward(ctx: Any, matrix: Tensor, transpose: Tensor, dense: Tensor) -> Tensor:
        ctx.transpose = transpose
        return multiply(matrix, dense)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, None, Tensor]:
        return None, None, multiply(ctx.transpose, gradient)


def multiply(matrix: Tensor, dense: Tensor) -> Tensor:
    """Naming the reduction selects PyTorch's own kernel, which is faster than that of the @ operator."""
    product: Tensor = torch.sparse.mm(matrix, dense.contiguous(), "sum")
    return product


def to_torch(matrix: sparse.sparray) -> Tensor:
    rows = sparse.csr_array(matrix, dtype=np.float32).sorted_indices()
    starts, columns = (torch.from_numpy(part).int() for part in (rows.indptr, rows.indices))
    return torch.sparse_csr_tensor(starts, columns, torch.from_numpy(rows.data), rows.shape)


def operator(matrix: sparse.sparray) -> Callable[[Tensor], Tensor]:
    forward, backward = to_torch(matrix), to_torch(matrix.T)
    return lambda dense: Product.apply(forward, backward, dense)


def read_features(path: str, rows: dict[str, int]) -> sparse.sparray:
    with open_text(path) as file:
        cells = [(rows[node], *cell.split(":")) for node, *line in map(str.split, file) for cell in line]
    row, column, value = np.array(cells, dtype=np.float64).T
    x = sparse.csr_array((value, (row.astype(int), column.astype(int))), shape=(len(rows), int(column.max()) + 1))
    return sparse.diags_array((x * x).sum(axis=1).clip(1e-12) ** -0.5) @ x


def read_adjacency(path: str, rows: dict[str, int]) -> sparse.sparray:
    arcs, count = read_arcs(path, rows), len(rows)
    a = sparse.csr_array((np.ones(arcs.shape[1]), tuple(arcs)), shape=(count, count)) + sparse.eye_array(count)
    scale = sparse.diags_array(a.sum(axis=1) ** -0.5)
    return scale @ a @ scale


def linear_loss(t: Tensor, x: sparse.sparray, alpha: float) -> Loss:
    """Use |ZZ' - TT'|² = |Z'Z|² - 2|T'Z|² + |T'T|², whose last term is constant."""

    def square(matrix: Tensor) -> Tensor:
        return matrix.square().sum().double()

    by_features, t_square, x_square = operator(x.T), square(t.T @ t), float((x.T @ x).power(2).sum())

    def loss(z: Tensor) -> Tensor:
        own = square(z.T @ z)
        topology, attributes = own - 2 * square(t.T @ z) + t_square, own - 2 * square(by_features(z)) + x_square
        return (alpha * topology.sqrt() + (1 - alpha) * attributes.sqrt()) / len(z)

    return loss


def dense_loss(t: Tensor, x: sparse.sparray, alpha: float) -> Loss:
    topology, attributes = t @ t.T, torch.from_numpy((x @ x.T).toarray()).float()

    def loss(z: Tensor) -> Tensor:
        own = z @ z.T
        return (alpha * (own - topology).norm() + (1 - alpha) * (own - attributes).norm()) / len(z)

    return loss


def main() -> None:
    edges, features, form = sys.argv[1:4]
    hidden, dim = map(int, sys.argv[4:6])
    alpha, rate = map(float, sys.argv[6:8])
    untimed, epochs = map(int, sys.argv[8:])

    with open_text(features) as file:  # A node without edges has no base vector, and gets zeros.
        ids = list(dict.fromkeys([*Path("base.ids.txt").read_text().splitlines(), *(line.split()[0] for line in file)]))
    rows = {node: row for row, node in enumerate(ids)}
    x, spread = read_features(features, rows), operator(read_adjacency(edges, rows))
    base = unit_rows(np.load("base.npy"))
    topology = torch.from_numpy(np.pad(base, ((0, len(ids) - len(base)), (0, 0))))
    loss, from_features = {"linear": linear_loss, "dense": dense_loss}[form](topology, x, alpha), operator(x)

    torch.manual_seed(0)
    first, second = (
        torch.nn.init.xavier_uniform_(torch.empty(shape, requires_grad=True))
        for shape in ((x.shape[1], hidden), (hidden, dim))
    )
    adam = torch.optim.Adam([first, second], lr=rate, fused=True)

    def encode() -> Tensor:
        z = spread(spread(from_features(first)).relu_() @ second)
        return z * z.square().sum(dim=1, keepdim=True).clamp_min(1e-24).rsqrt()

    def train(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            adam.zero_grad()
            loss(encode()).backward()
            adam.step()
        return (time.perf_counter() - start) / count

    train(untimed)
    seconds = train(epochs - untimed)
    finish_training(f"PyTorch {torch.__version__}, {form} loss", seconds, ids, encode().detach().numpy())


if __name__ == "__main__":
    main()
