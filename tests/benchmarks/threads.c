/* Times short launches, and counts the wake-ups that they cause. threads.py runs it.
 *
 *     threads KERNEL WORK_ITEMS
 *
 * Prints "name value" lines. The driver is chosen by OCL_ICD_VENDORS. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

enum { WARM_UP = 3000, LAUNCHES = 3000 };

static const char *source =
    "kernel void stream(global float *x, int n) { x[get_global_id(0)] += n; }\n"
    "kernel void loop(global float *x, int n) {\n"
    "    float sum = x[get_global_id(0)];\n"
    "    while (n-- > 0) sum = 0.5f * sum + 1;\n"
    "    x[get_global_id(0)] = sum;\n"
    "}\n";

static cl_int err;
#define OK(call) do { if ((call), err) { fprintf(stderr, "%s: %d\n", #call, err); exit(1); } } while (0)

static double now_us(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1e6 + t.tv_nsec / 1e3;
}

/* A thread that has gone to sleep must be woken to do so again. */
static long sleeps(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw;
}

static int ascending(const void *one, const void *other) {
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

static double launch_and_wait(cl_command_queue queue, cl_kernel kernel, size_t items) {
    double start = now_us();
    OK(err = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    OK(err = clFinish(queue));
    return now_us() - start;
}

int main(int count, char **arguments) {
    if (count != 3) return 2;
    size_t items = strtoul(arguments[2], NULL, 10);
    cl_int trips = 64;
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_kernel kernel;
    cl_mem buffer;
    OK(err = clGetPlatformIDs(1, &platform, NULL));
    OK(err = clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL));
    OK(context = clCreateContext(NULL, 1, &device, NULL, NULL, &err));
    OK(queue = clCreateCommandQueueWithProperties(context, device, NULL, &err));
    OK(program = clCreateProgramWithSource(context, 1, &source, NULL, &err));
    OK(err = clBuildProgram(program, 0, NULL, "", NULL, NULL));
    OK(kernel = clCreateKernel(program, arguments[1], &err));
    OK(buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, items * sizeof(float), calloc(items, sizeof(float)), &err));
    OK(err = clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(err = clSetKernelArg(kernel, 1, sizeof trips, &trips));
    for (int i = 0; i < WARM_UP; i++) launch_and_wait(queue, kernel, items);

    static double times[LAUNCHES];
    long before = sleeps();
    for (int i = 0; i < LAUNCHES; i++) times[i] = launch_and_wait(queue, kernel, items);
    printf("wakeups %f\n", (double)(sleeps() - before) / LAUNCHES);
    qsort(times, LAUNCHES, sizeof *times, ascending);
    printf("waited_us %f\n", times[LAUNCHES / 2]);

    double start = now_us();
    for (int i = 0; i < LAUNCHES; i++)
        OK(err = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    OK(err = clFinish(queue));
    printf("queued_us %f\n", (now_us() - start) / LAUNCHES);
    return 0;
}
