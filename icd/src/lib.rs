//! FerroCL's OpenCL installable client driver.
