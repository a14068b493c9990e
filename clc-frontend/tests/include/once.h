#pragma once
constant int defined_once = 1;

#ifdef MISTAKE
constant int wrong = missing;
#endif
