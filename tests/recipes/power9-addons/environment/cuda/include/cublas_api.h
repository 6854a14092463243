/* Only TF_CUDA_PATHS leads here. */
