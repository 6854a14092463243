install:
	test "$(NVCC_GENCODE)" = -arch=sm_70
	mkdir -p $(PREFIX)/include && touch $(PREFIX)/include/nccl.h
