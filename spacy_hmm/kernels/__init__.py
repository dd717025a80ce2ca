"""What Numba kernels are made with: compiling, processor instructions and hash tables."""
