# Builds a kernel for an AMD and an NVIDIA card on a host that has neither. Other jobs then read
# the target back from each artifact.
#   kiln run examples/gpu-targets.yml --upload examples/kernels
name: gpu-targets
params:
  GFX: gfx803
  SM: { default: sm_70, description: It needs nvcc 12 or older }
jobs:
  hipcc:
    steps:
      - run: hipcc --offload-arch="$GFX" -fPIC -shared -x hip scale.cu -o libscale.so
        publish: libscale.so
  nvcc:
    steps: [{ run: nvcc -arch="$SM" -c scale.cu, publish: scale.o }]
  read-amd:
    needs: hipcc
    steps: [{ run: roc-obj-ls "$KILN_INPUTS/hipcc/libscale.so", expect: "amdgcn-amd-amdhsa--${GFX}" }]
  read-nvidia:
    needs: nvcc
    steps: [{ run: cuobjdump --list-elf "$KILN_INPUTS/nvcc/scale.o", expect: "${SM}.cubin" }]
