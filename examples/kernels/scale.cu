// A kernel that both nvcc and hipcc compile.
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

__global__ void scale(float *values, float factor)
{
	values[blockIdx.x * blockDim.x + threadIdx.x] *= factor;
}
