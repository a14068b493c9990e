//! FerroCL's built-in library and example kernels.
