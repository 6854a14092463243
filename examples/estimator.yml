# Trains on Fashion-MNIST through tf.estimator, whose log is that of the ResNet-50 on A64FX.
#   kiln run examples/estimator.yml --upload examples/fashion
name: estimator
params:
  PYTHON: { default: python3, description: "A Python with TensorFlow 2.15, the last that has tf.estimator" }
datasets: fashion-mnist
steps:
  - name: train
    run: '"$PYTHON" with_estimator.py 1000'
    expect: Evaluation [25/25]
    check: [loss.last < 0.5 * loss.first, throughput.median > 0, eval_accuracy.last >= 0.8]
