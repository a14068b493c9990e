kernel int returns(void) { return 0; }
//         ^ error: a kernel must return 'void'
static kernel void hidden(void) {}
//                 ^ error: a kernel cannot be 'static'
kernel void private_pointer(int *p) {}
//                               ^ error: a kernel's pointer parameter must point to 'global', 'constant' or 'local' memory
kernel void pointer_to_pointer(global int *global *p) {}
//                                                 ^ error: a kernel's parameter that is a pointer to a pointer needs -cl-std=CL2.0 or later
kernel void host_sized(size_t n, bool b, event_t e) {}
//                            ^ error: a kernel's parameter cannot have the type 'size_t'; use 'ulong' or 'long'
//                                    ^ error: a kernel's parameter cannot have the type 'bool'
//                                               ^ error: a kernel's parameter cannot have the type 'event_t'
kernel void main(void) {}
//          ^ error: a function cannot be called 'main'
kernel void both_ways(read_write image2d_t image) {}
//                    ^ error: 'read_write' images need -cl-std=CL2.0 or later
kernel void not_an_image(write_only global int *p) {}
//                       ^ error: 'write_only' applies only to images and pipes, not to 'int'
__attribute__((reqd_work_group_size(1, 1, 1))) void helper(void) {}
//                                                  ^ error: only a kernel can have the attribute 'reqd_work_group_size'
__attribute__((reqd_work_group_size(1, 0, 1))) kernel void empty_group(void) {}
//                                     ^ error: a work-group size must be greater than zero
__attribute__((work_group_size_hint(1))) kernel void short_hint(void) {}
//             ^ error: wrong number of arguments for the attribute 'work_group_size_hint'

kernel void images(image2d_t a, image2d_t b, sampler_t sampler)
{
    image2d_t copy;
    //        ^ error: an image can only be a function's parameter
    a = b;
    //^ error: cannot assign to an object of type 'read_only image2d_t'
    sampler_t *pointer;
    //        ^ error: there can be no pointer to 'sampler_t'
    sampler = 0;
    //      ^ error: cannot assign to an object of type 'sampler_t'
}
