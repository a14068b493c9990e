struct Bits { int flag : 1; };
//                ^ error: OpenCL C has no bit-fields
struct Twice { int a; union { int a; }; };
//                    ^ error: duplicate member 'a'
struct Itself { struct Itself inner; };
//                            ^ error: the type 'struct Itself' is incomplete: its size is not known
struct Opaque { image2d_t image; };
//                        ^ error: a structure or union cannot have a member of type 'read_only image2d_t'
struct Spaced { global int value; };
//                         ^ error: a member cannot have an address space of its own
union Bits *constant wrong_tag = 0;
//    ^ error: 'Bits' was declared as another kind of tag
enum Colour { RED, RED };
//                 ^ error: redefinition of 'RED'
typedef int Name;
typedef float Name;
//            ^ error: redefinition of 'Name'
constant long double precise = 0;
//< error: 'long double' is reserved in OpenCL C
constant unsigned float mixed = 0;
//< error: these type specifiers do not go together
constant int odd __attribute__((aligned(3))) = 0;
//                                      ^ error: an alignment must be a power of two
constant restrict int not_a_pointer = 0;
//                    ^ error: 'restrict' applies only to pointers, not to 'int'
constant int past[2] = { [2] = 1 };
//                        ^ error: this designator is past the end of the array
constant int not_an_array = { [0] = 1 };
//                          ^ error: a designator needs a structure, union or array, not 'int'
constant int no_braces[2] = 1;
//                          ^ error: an array must be initialized by a list in braces or a string
constant int undefined = 1 / 0;
//                         ^ error: this initializer is not a compile-time constant
constant int malformed = 09 + 1;
//                       ^ error: invalid constant 09: its digits do not suit its base
_Static_assert(sizeof(int) == 8, "int is wide");
//< error: static assertion failed: int is wide
constant int unmatched = _Generic(1.0f, int: 1);
//                       ^ error: '_Generic' has no choice for 'float'
typedef int Byte __attribute__((mode(QI)));
//                              ^ error: OpenCL C does not have the attribute 'mode'
