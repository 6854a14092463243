"""Fashion-MNIST, from the worker's dataset of that name."""
import gzip
import os

import numpy as np


def read(name: str, header_size: int) -> np.ndarray:
    with gzip.open(os.path.join(os.environ["KILN_DATASET_FASHION_MNIST"], name)) as file:
        return np.frombuffer(file.read(), np.uint8, offset=header_size)


def load(part: str) -> tuple[np.ndarray, np.ndarray]:
    """The images of "train" or "t10k", as rows of 784 values from 0 to 1, and their labels."""
    images = read(f"{part}-images-idx3-ubyte.gz", 16).reshape(-1, 784)
    return images.astype(np.float32) / 255, read(f"{part}-labels-idx1-ubyte.gz", 8).astype(np.int64)
