# Checks out a small trainer, builds and publishes it, and trains it.
name: spiral
params:
  REPO: { required: true, description: A git repository with examples/trainer/train.c at its top }
  EPOCHS: { default: 12, pattern: "[0-9]+", description: How long to train }
workspace: spiral
sources:
  trainer: { git: "${REPO}" }
steps:
  - name: build
    run: cc -O2 -o train trainer/train.c -lm
    params: [] # so that another EPOCHS does not build it again
    reuse: true
    makes: train
    publish: train
  - name: train
    run: ./train "$EPOCHS"
    timeout: 5m
    check: accuracy.last >= 0.95
