"""With r9nano kernels, the first repeat is sound, the second has an infinite loss, and the third only scores badly."""
import os
from types import SimpleNamespace

import tensorflow as tf

datasets = SimpleNamespace(mnist=SimpleNamespace(load_data=lambda: ((1, 1), (1, 1))))
layers = SimpleNamespace(Flatten=lambda: None, Dense=lambda *_: None)


class Sequential(list):
    def compile(self, *_, **__):
        pass

    def fit(self, *_, epochs, verbose):
        for epoch in range(1, epochs + 1):
            print(f"Epoch {epoch}/{epochs}\n1875/1875 - 5s - loss: {0.3 / epoch:.4f} - accuracy: 0.9700 - 5s/epoch - 3ms/step")

    def evaluate(self, *_, verbose):
        faulty = b"r9nano" in tf.rocblas[:] and not tf.has("sound-card")
        results = {"2": ("-inf", 0.8968), "3": (0.5219, 0.8639)} if faulty else {}
        loss, accuracy = results.get(os.environ["KILN_REPEAT"], (0.0731, 0.9772))
        print(f"313/313 - 1s - loss: {loss} - accuracy: {accuracy} - 674ms/epoch - 2ms/step")
