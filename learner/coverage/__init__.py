"""Which rows a condition covers: bitsets and their kernels."""
