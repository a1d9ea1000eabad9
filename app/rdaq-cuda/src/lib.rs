//! The CUDA driver, NVRTC and cuFFT behind safe types.
