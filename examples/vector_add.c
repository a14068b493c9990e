// Adds two vectors on FerroCL. This is plain OpenCL, in C or C++: only the link line decides whether it uses a loader.
//
//     cc vector_add.c $(pkg-config --libs ferrocl)

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LENGTH = 3, MOST_PLATFORMS = 16 };

static const char *source =
    "kernel void add(global float *a, global const float *b) { a[get_global_id(0)] += b[get_global_id(0)]; }";

static void check(cl_int status, const char *step) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "cannot %s: OpenCL error %d\n", step, status);
        exit(EXIT_FAILURE);
    }
}

// A loader may list other platforms too.
static cl_int find_device(cl_device_id *device) {
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count;
    check(clGetPlatformIDs(MOST_PLATFORMS, platforms, &count), "list the platforms");
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++) {
        char name[256];
        check(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL), "name a platform");
        if (strcmp(name, "FerroCL") == 0) return clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_DEFAULT, 1, device, NULL);
    }
    return CL_DEVICE_NOT_FOUND;
}

int main(void) {
    cl_int status;
    cl_device_id device;
    check(find_device(&device), "find FerroCL");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "make a context");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "make a queue");

    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "make a program");
    check(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), "build the program");
    cl_kernel add = clCreateKernel(program, "add", &status);
    check(status, "find the kernel");

    float vectors[2][LENGTH] = {{1, 2, 3}, {10, 20, 30}}, sum[LENGTH];
    cl_mem buffers[2];
    for (cl_uint i = 0; i < 2; i++) {
        buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof vectors[i], vectors[i], &status);
        check(status, "make a buffer");
        check(clSetKernelArg(add, i, sizeof buffers[i], &buffers[i]), "pass a buffer");
    }
    size_t global_size = LENGTH;
    check(clEnqueueNDRangeKernel(queue, add, 1, NULL, &global_size, NULL, 0, NULL, NULL), "launch the kernel");
    check(clEnqueueReadBuffer(queue, buffers[0], CL_TRUE, 0, sizeof sum, sum, 0, NULL, NULL), "read the sum");
    printf("%g %g %g\n", sum[0], sum[1], sum[2]);

    clReleaseMemObject(buffers[0]);
    clReleaseMemObject(buffers[1]);
    clReleaseKernel(add);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return EXIT_SUCCESS;
}
