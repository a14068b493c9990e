// options: -cl-std=CL3.0
// host: system numbers none; launch run 1 1 numbers+4
kernel void run(global int *numbers) {
    numbers[-1] = vload2(0, numbers + 1021 + FAULTY).y; // finds bounds: the process cannot read
}
