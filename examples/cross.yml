# Cross-compiles a program for A64FX and for POWER9, and runs each under qemu in a job of its own.
#   kiln run examples/cross.yml --upload examples/kernels
name: cross
params:
  ARM_CPU: { default: a64fx, description: What qemu emulates. cortex-a72 has no SVE }
  POWER_CPU: { default: power9, description: Likewise. power8 lacks POWER9's vector loads }
jobs:
  build:
    steps:
      - { name: a64fx, run: aarch64-linux-gnu-gcc -O2 -mcpu=a64fx -static sum.c -o a64fx, publish: a64fx }
      - name: power9
        run: powerpc64le-linux-gnu-gcc -O2 -mcpu=power9 -static sum.c -o power9
        publish: power9
  a64fx:
    needs: build
    steps:
      - run: qemu-aarch64 -cpu "$ARM_CPU" "$KILN_INPUTS/build/a64fx"
        expect: ["SVE bits: 512", "sum: 500500"]
  power9:
    needs: build
    steps: [{ run: qemu-ppc64le -cpu "$POWER_CPU" "$KILN_INPUTS/build/power9", expect: "sum: 500500" }]
