/* Times many small launches, enqueued one by one and replayed from a command buffer, in turns.
 * Prints "name enqueued_us replayed_us" for each kernel. The driver is chosen by OCL_ICD_VENDORS. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ITEMS = 256, LAUNCHES = 1000, ROUNDS = 200 };

static cl_int err;
#define OK(call) do { if ((call), err) { fprintf(stderr, "%s: %d\n", #call, err); exit(1); } } while (0)

/* Older headers have an earlier version of the extension, with other signatures. */
static void *(*create)(cl_uint, const cl_command_queue *, const void *, cl_int *);
static cl_int (*record)(void *, void *, const void *, cl_kernel, cl_uint, const size_t *, const size_t *, const size_t *,
                        cl_uint, const void *, void *, void *);
static cl_int (*finalize)(void *);
static cl_int (*replay)(cl_uint, void *, void *, cl_uint, const cl_event *, cl_event *);

static const char *source =
    "kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }"
    "kernel void loop(global int *x, int n) { for (int k = 0; k < n; k++) x[get_global_id(0)] += k + 1; }";

static double now_us(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1e6 + t.tv_nsec / 1e3;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *times) {
    qsort(times, ROUNDS, sizeof *times, ascending);
    return times[ROUNDS / 2];
}

static void measure(cl_context context, cl_command_queue queue, cl_program program, const char *name) {
    int x[ITEMS] = {0}, one = 1;
    size_t items = ITEMS;
    double enqueued[ROUNDS], replayed[ROUNDS];
    cl_kernel kernel;
    cl_mem memory;
    void *buffer;
    OK(kernel = clCreateKernel(program, name, &err));
    OK(memory = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof x, x, &err));
    OK(err = clSetKernelArg(kernel, 0, sizeof memory, &memory));
    OK(err = clSetKernelArg(kernel, 1, sizeof one, &one));
    OK(buffer = create(1, &queue, NULL, &err));
    for (int i = 0; i < LAUNCHES; i++) OK(err = record(buffer, NULL, NULL, kernel, 1, NULL, &items, NULL, 0, NULL, NULL, NULL));
    OK(err = finalize(buffer));

    for (int round = 0; round < ROUNDS; round++) {
        double start = now_us();
        for (int i = 0; i < LAUNCHES; i++) OK(err = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
        OK(err = clFinish(queue));
        double middle = now_us();
        OK(err = replay(0, NULL, buffer, 0, NULL, NULL));
        OK(err = clFinish(queue));
        enqueued[round] = middle - start, replayed[round] = now_us() - middle;
    }
    OK(err = clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, sizeof x, x, 0, NULL, NULL));
    for (int i = 0; i < ITEMS; i++) OK(err = x[i] != 2 * ROUNDS * LAUNCHES);
    printf("%s %f %f\n", name, median(enqueued) / LAUNCHES, median(replayed) / LAUNCHES);
}

int main(void) {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    OK(err = clGetPlatformIDs(1, &platform, NULL));
    OK(err = !(create = clGetExtensionFunctionAddressForPlatform(platform, "clCreateCommandBufferKHR")));
    record = clGetExtensionFunctionAddressForPlatform(platform, "clCommandNDRangeKernelKHR");
    finalize = clGetExtensionFunctionAddressForPlatform(platform, "clFinalizeCommandBufferKHR");
    replay = clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueCommandBufferKHR");
    OK(err = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    OK(context = clCreateContext(NULL, 1, &device, NULL, NULL, &err));
    OK(queue = clCreateCommandQueueWithProperties(context, device, NULL, &err));
    OK(program = clCreateProgramWithSource(context, 1, &source, NULL, &err));
    OK(err = clBuildProgram(program, 0, NULL, "", NULL, NULL));
    measure(context, queue, program, "add");
    measure(context, queue, program, "loop");
    return 0;
}
