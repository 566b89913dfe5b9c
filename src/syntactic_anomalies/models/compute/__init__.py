"""Running on the hardware: precision, batches, kernels, cores and processes."""
