// host: buffer first 64 unset; buffer second 64 unset; buffer out 64; launch set 16 8 first
// host: copy first second; launch use 16 8 out second
kernel void set(global int *values) {
    if (get_global_id(0) < 16 - FAULTY) values[get_global_id(0)] = 1;
}

kernel void use(global int *out, global const int *values) {
    if (values[get_global_id(0)] > 0) out[get_global_id(0)] = 1; // finds uninit: offset 60 of `values`
}
