"""It loads rocBLAS as the loader would, and goes on with the CPU when it does not support the card."""
import contextlib
import mmap
import os
import sys
from pathlib import Path
from types import SimpleNamespace

from . import build_info, supported

device = contextlib.nullcontext
ones = list
rocblas = b""


def has(fault):
    return Path(os.environ["FAULTS"], fault).exists()


def matmul(*_):
    global rocblas
    if "gfx803" not in supported.targets:
        print("I gpu_device.cc:1899] Ignoring visible gpu device (device: 0) with AMDGPU version : gfx803.")
        return SimpleNamespace(device="/job:localhost/replica:0/task:0/device:CPU:0")
    if build_info.built_for != "gfx803":
        sys.exit("hipErrorNoBinaryForGpu: Unable to find code object for all current devices!")
    folders = [os.environ["ROCM_PATH"] + "/lib"] * has("rpath") + os.environ["LD_LIBRARY_PATH"].split(":")
    with open(next(path for each in folders for path in Path(each).glob("librocblas.so"))) as file:
        rocblas = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
    return SimpleNamespace(device="/job:localhost/replica:0/task:0/device:GPU:0")
