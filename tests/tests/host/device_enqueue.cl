// Each kernel takes a buffer of zeros and a queue that is not the default. Over four work-items, all but the last
// count from 1 to 64.
#define WAIT CLK_ENQUEUE_FLAGS_WAIT_KERNEL

// Halves a range until single elements are left.
void split(global int *out, int first, int count)
{
    if (count == 1) {
        out[first] = first + 1;
        return;
    }
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(2), ^{
        split(out, first + (int)get_global_id(0) * count / 2, count / 2);
    });
}

kernel void nested(global int *out, queue_t queue)
{
    split(out, 16 * get_global_id(0), 16);
}

constant int ones[] = { 1, 1 };

kernel void ranges(global int *out, queue_t queue)
{
    size_t offset[2] = { 0, 2 * get_global_id(0) }, size[2] = { 8, 2 }, group[2] = { 4, 1 };
    constant int *one = &ones[get_global_id(0) % 2];
    void (^reverse)(local void *, local void *) = ^(local void *unused, local void *memory) {
        local int *shared = memory;
        shared[3 - get_local_id(0)] = 8 * get_global_id(1) + (get_global_id(0) ^ 3);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[8 * get_global_id(1) + get_global_id(0)] = shared[get_local_id(0)] + *one;
    };
    enqueue_kernel(queue, WAIT, ndrange_2D(offset, size, group), reverse, 1u, 16u);
}

// The second step waits for the first one's child, and the first for a user event that a later command sets.
kernel void ordered(global int *out, queue_t queue)
{
    global int *own = out + 16 * get_global_id(0);
    int first = 16 * get_global_id(0);
    clk_event_t gate = create_user_event(), step, marker;
    enqueue_kernel(queue, WAIT, ndrange_1D(1), 1, &gate, &step, ^{
        enqueue_kernel(get_default_queue(), WAIT, ndrange_1D(16), ^{ own[get_global_id(0)] *= first; });
    });
    enqueue_marker(queue, 1, &step, &marker);
    enqueue_kernel(queue, WAIT, ndrange_1D(16), 1, &marker, NULL, ^{ own[get_global_id(0)] += get_global_id(0) + 1; });
    retain_event(gate);
    enqueue_kernel(queue, WAIT, ndrange_1D(1), ^{
        for (int i = 0; i < 16; i++)
            own[i] = is_valid_event(gate);
        set_user_event_status(gate, CL_COMPLETE);
        release_event(gate);
    });
    release_event(gate), release_event(step), release_event(marker);
}

kernel void queries(global ulong *out, queue_t queue)
{
    void (^child)(void) = ^{ enqueue_kernel(queue, WAIT, ndrange_1D(1), ^{ out[7] = 1; }); };
    out[0] = get_kernel_work_group_size(child);
    out[1] = get_kernel_preferred_work_group_size_multiple(child);
    out[2] = get_kernel_max_sub_group_size_for_ndrange(ndrange_1D(80, 40), child);
    out[3] = get_kernel_sub_group_count_for_ndrange(ndrange_1D(80, 40), child);
    clk_event_t event;
    enqueue_kernel(queue, WAIT, ndrange_1D(1), 0, NULL, &event, child);
    capture_event_profiling_info(event, CLK_PROFILING_COMMAND_EXEC_TIME, out + 4);
    release_event(event);
    out[6] = is_valid_event(event);
}
