# Trains on Fashion-MNIST through Keras. With LEARNING_RATE=1e20 the loss turns NaN, and Kiln stops it.
#   kiln run examples/keras.yml --upload examples/fashion
name: keras
params:
  PYTHON: { default: python3, description: A Python with TensorFlow 2.15 }
  EPOCHS: { default: 3, pattern: "[0-9]+" }
  LEARNING_RATE: 0.05
datasets: fashion-mnist
steps:
  - name: train
    run: '"$PYTHON" with_keras.py "$EPOCHS" "$LEARNING_RATE"'
    check: [loss.last < loss.first, eval_accuracy.last >= 0.8]
    publish: model.keras
