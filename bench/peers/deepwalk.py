"""gensim's skip-gram on the finished walks in walks.txt."""

import sys
import time

import gensim

from common import THREADS, finish_training


def main() -> None:
    dim, window, negatives = map(int, sys.argv[1:])
    # DeepWalk keeps every node of a walk, so frequent ones are not sampled away.
    model = gensim.models.Word2Vec(
        vector_size=dim, window=window, negative=negatives, sg=1, sample=0, min_count=1, workers=THREADS
    )
    model.build_vocab(corpus_file="walks.txt")
    start = time.perf_counter()
    # From a file, the workers do not share the interpreter's lock.
    model.train(corpus_file="walks.txt", total_words=model.corpus_total_words, epochs=1)
    seconds = time.perf_counter() - start
    finish_training(f"gensim {gensim.__version__}", seconds, model.wv.index_to_key, model.wv.vectors)


if __name__ == "__main__":
    main()
