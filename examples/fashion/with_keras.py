"""Usage: with_keras.py EPOCHS LEARNING_RATE"""
import sys

from tensorflow import keras

import data

keras.utils.set_random_seed(1)
model = keras.Sequential([keras.layers.Dense(128, "relu"), keras.layers.Dense(10)])
model.compile(
    keras.optimizers.SGD(float(sys.argv[2]), momentum=0.9),
    keras.losses.SparseCategoricalCrossentropy(from_logits=True),
    metrics=["accuracy"],
)
model.fit(*data.load("train"), batch_size=128, epochs=int(sys.argv[1]), validation_split=0.1)
model.evaluate(*data.load("t10k"))
model.save("model.keras")
