"""PyTorch Geometric's Node2Vec, for one pass over the walks."""

import sys
import time

import torch
import torch_geometric

from common import finish_training, read_arcs


def main() -> None:
    dim, window, negatives, walks, length = map(int, sys.argv[2:7])
    p, q = map(float, sys.argv[7:])
    rows: dict[str, int] = {}
    arcs = torch.from_numpy(read_arcs(sys.argv[1], rows))
    torch.manual_seed(0)
    model = torch_geometric.nn.Node2Vec(arcs, dim, length, window + 1, walks, p, q, negatives, sparse=True)
    # One pass is too short to forget the default start, whose entries have variance 1.
    torch.nn.init.normal_(model.embedding.weight, std=1 / dim)
    adam = torch.optim.SparseAdam(list(model.parameters()), lr=0.01)
    start = time.perf_counter()
    for positive, negative in model.loader(batch_size=max(1, 64 // walks), shuffle=True):
        adam.zero_grad()
        model.loss(positive, negative).backward()
        adam.step()
    seconds = time.perf_counter() - start
    finish_training(f"PyTorch Geometric {torch_geometric.__version__}", seconds, list(rows), model().detach().numpy())


if __name__ == "__main__":
    main()
