//! Sampling, blending, state machines and pose kernels.
