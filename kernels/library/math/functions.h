// The functions that are written once for `float` and `double`, each file after those it builds on.
//
// They are inlined and vectorised, so they are straight-line code: every alternative is computed and one is
// selected, and conditions are joined with `&` and `|`. An `if` marks a path that whole bundles mostly take or skip.
// `mad` may or may not be fused; `fma` appears only where the exact product matters.

#include "representation.h"
#include "remainder.h"
#include "exponential.h"
#include "logarithm.h"
#include "power.h"
#include "trigonometric.h"
#include "inverse_trigonometric.h"
#include "hyperbolic.h"
#include "error_function.h"
#include "gamma.h"
