//! FerroCL's OpenCL C front end.
