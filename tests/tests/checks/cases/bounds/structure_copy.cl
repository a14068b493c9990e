// host: buffer out 40; launch run 4 4 out
typedef struct { int id; float x, y; } Point;

kernel void run(global Point *out) {
    Point point = {1, 2, 3};
    if (FAULTY || get_global_id(0) < 3) out[get_global_id(0)] = point; // finds bounds: write of 12 bytes at offset 36
}
