// host: buffer data 256; launch run 1 1 data 2
typedef struct { int xy[2]; } Point;
typedef struct { Point points[2]; int grid[2][3]; union { char bytes[1]; int word; }; int rest[1]; } Record;

kernel void run(global Record *data, int i) {
    data->points[i - !FAULTY].xy[1] = 5; // finds bounds: at offset 20 of the member `points`
    // These leave their arrays on purpose.
    global int *end = &data->grid[1][3], *flat = data->grid[0];
    data->rest[i + 1] = data->grid[0][3 + i] + data->bytes[i] + end[-1] + flat[6];
}
