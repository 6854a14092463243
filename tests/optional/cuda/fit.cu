// Usage: fit RATE STEPS
// Fits one weight on the GPU by gradient descent, and holds 1 GiB of its memory meanwhile.
#include <cstdio>
#include <cstdlib>
#include <unistd.h>

static const size_t COUNT = 1 << 28;

__global__ void descend(float *weights, float rate)
{
	float *weight = weights + blockIdx.x * (size_t)blockDim.x + threadIdx.x;

	*weight -= rate * 2 * (*weight - 3);
}

static void must(cudaError_t result)
{
	if (result == cudaSuccess)
		return;
	fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(result));
	exit(1);
}

int main(int argc, char **argv)
{
	float *weights, last;

	must(cudaMalloc(&weights, COUNT * sizeof(float)));
	must(cudaMemset(weights, 0, COUNT * sizeof(float)));
	for (long step = 1; argc == 3 && step <= atol(argv[2]); step++) {
		descend<<<COUNT / 256, 256>>>(weights, (float)atof(argv[1]));
		must(cudaGetLastError());
		must(cudaMemcpy(&last, weights + COUNT - 1, sizeof(last), cudaMemcpyDeviceToHost));
		printf("step %ld loss: %g\n", step, (last - 3) * (last - 3));
		fflush(stdout);
		usleep(20000);
	}
	return 0;
}
