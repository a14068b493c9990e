// Each work-item sends one packet, or takes one and counts it, in one of four ways.
typedef struct {
    int id;
    long square;
} item;

#define MOVE(verb, end, packet, way)                                                                                   \
    if (way == 0) {                                                                                                    \
        status = verb##_pipe(end, packet);                                                                             \
    } else if (way == 1) {                                                                                             \
        reserve_id_t own = reserve_##verb##_pipe(end, 1);                                                              \
        if (is_valid_reserve_id(own)) {                                                                                \
            status = verb##_pipe(end, own, 0, packet);                                                                 \
            commit_##verb##_pipe(end, own);                                                                            \
        }                                                                                                              \
    } else if (way == 2) {                                                                                             \
        reserve_id_t shared = work_group_reserve_##verb##_pipe(end, get_local_size(0));                                \
        if (is_valid_reserve_id(shared)) {                                                                             \
            status = verb##_pipe(end, shared, get_local_id(0), packet);                                                \
            work_group_commit_##verb##_pipe(end, shared);                                                              \
        }                                                                                                              \
    } else {                                                                                                           \
        reserve_id_t shared = sub_group_reserve_##verb##_pipe(end, get_sub_group_size());                              \
        if (is_valid_reserve_id(shared)) {                                                                             \
            status = verb##_pipe(end, shared, get_sub_group_local_id(), packet);                                       \
            sub_group_commit_##verb##_pipe(end, shared);                                                               \
        }                                                                                                              \
    }

kernel void produce(write_only pipe item out, global int *refusals, int way)
{
    int id = get_global_id(0), status = -1;
    item packet = { id, (long)id * id };
    MOVE(write, out, &packet, way)
    if (status != 0)
        atomic_inc(refusals);
}

kernel void consume(read_only pipe item in, global int *counts, int way)
{
    int status = -1;
    item packet;
    MOVE(read, in, &packet, way)
    if (status == 0 && packet.square == (long)packet.id * packet.id)
        atomic_inc(&counts[packet.id]);
}

kernel void measure(read_only pipe item in, global uint *out)
{
    out[0] = get_pipe_num_packets(in);
    out[1] = get_pipe_max_packets(in);
}
