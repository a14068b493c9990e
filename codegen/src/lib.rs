//! FerroCL's compiler from IR to work-group functions.
