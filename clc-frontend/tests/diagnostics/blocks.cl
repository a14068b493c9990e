// options: -cl-std=CL2.0
typedef int (^counter)(void);
void apply(counter block) {}
//                 ^ error: a parameter cannot be a block
counter make(void);
//          ^ error: a function cannot return 'int (^)()'
counter *pointer;
//      ^ error: there can be no pointer to 'int (^)()'
counter several[2];
//             ^ error: there can be no array of 'int (^)()'
int (^plain);
//   ^ error: the type of a block needs a list of parameters, as in 'int (^name)(void)'

kernel void calls(global int *out, int n)
{
    counter unset;
    //      ^ error: a block variable needs an initializer, and cannot be 'extern'
    counter one = ^{ return 1; }, own = ^{ return n; };
    one = own;
    //< error: a block can only be called, enqueued, or be the initializer of a block variable
    counter half_of = ^{ return 0.5f; };
    //                ^ error: this block has the type 'float (^)()', not 'int (^)()'
    counter number = 3;
    //               ^ error: expected a block, not 'int'
    one(1);
    //< error: this block takes 0 arguments, but is given 1
    ^{ n = 1; }();
    //   ^ error: cannot assign to an object of type 'const int'
    ^{ one(), own(); }();
    //        ^ error: a block cannot use the block 'own', which captures variables
    while (n) ^{ break; }();
    //           ^ error: 'break' must be in a loop or a switch
}

kernel void enqueues(queue_t queue, ndrange_t range)
{
    int table[2];
    enqueue_kernel(queue, 0, range);
    //< error: 'enqueue_kernel' takes a queue, flags, a range and a block
    enqueue_kernel(queue, 0, range, ^{ return 1; });
    //                              ^ error: to be a kernel, a block must return 'void' and take only 'local void *', unlike 'int (^)()'
    enqueue_kernel(queue, 0, range, ^(local void *shared) {});
    //                              ^ error: this block needs a size for each parameter: 1, and not 0
    enqueue_kernel(queue, 0, range, ^{ table[0] = 1; });
    //                              ^ error: an enqueued block cannot use 'table': a private array is not copied
    enqueue_kernel(1, 0, range, ^{});
    //             ^ error: cannot convert 'int' to 'queue_t': the types are incompatible
    get_kernel_sub_group_count_for_ndrange(^{});
    //< error: 'get_kernel_sub_group_count_for_ndrange' takes a range and a block
    ndrange_2D(1, 2);
    //< error: no overload of `ndrange_2D` takes (int, int)
}
