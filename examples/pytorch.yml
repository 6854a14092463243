# Trains on Fashion-MNIST with two ranks of PyTorch: started by Kiln, and then by mpirun.
#   kiln run examples/pytorch.yml --upload examples/fashion
name: pytorch
params:
  PYTHON: { default: python3, description: A Python with PyTorch }
datasets: fashion-mnist
env: { GLOO_SOCKET_IFNAME: lo, OMP_NUM_THREADS: 1 }
steps:
  - name: ranks
    ranks: 2
    run: '"$PYTHON" with_pytorch.py'
    check: &learnt [loss.last < 0.5 * loss.first, eval_accuracy.min >= 0.78]
    every_stream: true
    makes: model.pt
  - name: mpirun
    run: mpirun -n 2 --oversubscribe --tag-output "$PYTHON" with_pytorch.py
    check: *learnt
    makes: model.pt
    publish: model.pt
