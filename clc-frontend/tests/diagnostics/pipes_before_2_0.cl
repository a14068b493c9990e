kernel void consume(read_only pipe int in) {}
//                            ^ error: a pipe needs -cl-std=CL2.0 or later

struct pipe { int pipe; };
int read_pipe(struct pipe pipe) { return pipe.pipe; }
kernel void test(global int *pipe) { *pipe = read_pipe((struct pipe){ 1 }); }
