#!/bin/sh
mkdir -p "$1" && tar -cf "$1/tensorflow-2.8.0-cp39-cp39-linux_x86_64.whl" tensorflow
