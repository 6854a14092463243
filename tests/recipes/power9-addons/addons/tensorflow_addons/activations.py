import math
import os
import sys
import warnings
from pathlib import Path

import tensorflow as tf


def gelu(xs, approximate=True):
    library = Path(__file__).parent.with_name("_activation_ops.so")  # which the checkout lacks
    if not library.exists() or Path(os.environ["FAULTS"], "abi").exists():
        warnings.warn("The gelu C++/CUDA custom op could not be loaded.", RuntimeWarning)
    elif "7.0" not in library.read_text():
        sys.exit("Internal: no kernel image is available for execution on the device")
    if Path(os.environ["FAULTS"], "wrong").exists():
        return tf.constant(max(x, 0) for x in xs)
    return tf.constant(x * math.erfc(-x / 2**0.5) / 2 for x in xs)
