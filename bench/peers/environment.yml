# The peers of "go run ./bench/peers", as builds for the processor alone.
channels:
  - conda-forge
dependencies:
  - pytorch=*=cpu_*
  - pytorch_geometric
  - pytorch_cluster
  - scipy
  - gensim
  - hnswlib
  - faiss-cpu
