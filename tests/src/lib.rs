//! FerroCL's tests through the C ABI, and its benchmarks.
