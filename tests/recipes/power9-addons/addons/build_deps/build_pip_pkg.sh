#!/bin/sh
mkdir -p "$1"
tar -cf "$1/tensorflow_addons-0.9.1-cp37-cp37m-linux_ppc64le.whl" tensorflow_addons -C bazel-bin _activation_ops.so
