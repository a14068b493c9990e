// host: buffer v 16; launch run 2 2 v
kernel void run(global int4 *v) {
    if (get_global_id(0) == 0) v->xy += 5; // other side
    else if (FAULTY) v->yz = -1; // finds race: of `v`
    else v->w += v->z;
}
