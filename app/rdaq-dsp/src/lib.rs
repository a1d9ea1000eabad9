//! Levels and spectra, on the CPU and on CUDA.
