/* Runs a workload on the first GPU, or else the first CPU, checks its result, and prints its median
 * time in seconds. */
#include "unmodified.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_PLATFORMS 16
#define ROUNDS 9

static const workload *const workloads[] = {
    &stencil,      &independent, &threads, &sgemm,  &nbody,  &chain,
    &chain_scalar, &start_up,    &heat,    &stream, &gather, NULL,
};

cl_device_id device;
cl_context context;
cl_command_queue queue;
bool is_gpu;
unsigned runs, turns;

void require(bool ok, const char *what) {
    if (ok)
        return;
    fprintf(stderr, "unmodified: %s\n", what);
    exit(1);
}

void require_success(cl_int status, const char *call) {
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "unmodified: %.*s failed with %d\n", (int)strcspn(call, "("), call, status);
    exit(1);
}

void *allocate(size_t bytes) {
    void *memory = malloc(bytes);
    require(memory, "out of memory");
    return memory;
}

cl_command_queue make_queue(void) {
    cl_int status;
    cl_command_queue made = clCreateCommandQueue(context, device, 0, &status);
    require_success(status, "clCreateCommandQueue");
    return made;
}

cl_program build(const char *source) {
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    require_success(status, "clCreateProgramWithSource");
    CHECK(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    return program;
}

cl_kernel make_kernel(cl_program program, const char *name) {
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    require_success(status, "clCreateKernel");
    return kernel;
}

cl_mem make_buffer(cl_mem_flags flags, size_t bytes, void *data) {
    cl_int status;
    cl_mem buffer =
        clCreateBuffer(context, flags | (data ? CL_MEM_COPY_HOST_PTR : 0), bytes, data, &status);
    require_success(status, "clCreateBuffer");
    return buffer;
}

void set_buffer(cl_kernel kernel, cl_uint index, cl_mem buffer) {
    CHECK(clSetKernelArg(kernel, index, sizeof(cl_mem), &buffer));
}

void set_number(cl_kernel kernel, cl_uint index, cl_uint number) {
    CHECK(clSetKernelArg(kernel, index, sizeof number, &number));
}

void write_buffer(cl_mem buffer, size_t bytes, const void *data) {
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL));
}

void read_buffer(cl_mem buffer, size_t bytes, void *data) {
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL));
}

static bool find_device(cl_device_type type) {
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count;
    CHECK(clGetPlatformIDs(MOST_PLATFORMS, platforms, &count));
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++)
        if (clGetDeviceIDs(platforms[i], type, 1, &device, NULL) == CL_SUCCESS)
            return true;
    return false;
}

static void open_device(bool wants_cpu) {
    require((!wants_cpu && find_device(CL_DEVICE_TYPE_GPU)) || find_device(CL_DEVICE_TYPE_CPU),
            "there is no OpenCL device");
    cl_device_type type;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL));
    is_gpu = type & CL_DEVICE_TYPE_GPU;
    cl_int status;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    require_success(status, "clCreateContext");
    queue = make_queue();
}

static int by_value(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static double median_of_runs(const workload *chosen, unsigned count) {
    double *times = allocate(count * sizeof *times);
    for (unsigned i = 0; i < count; i++) {
        runs++;
        times[i] = chosen->run();
    }
    qsort(times, count, sizeof *times, by_value);
    double median = times[count / 2];
    free(times);
    return median;
}

/* Lets several processes take turns, so that they all meet the same drift in the machine's speed.
 */
static void run_paced(const workload *chosen) {
    setlinebuf(stdout);
    puts("ready");
    for (char line[8]; fgets(line, sizeof line, stdin);)
        printf("%.9f\n", median_of_runs(chosen, chosen->repeats ? chosen->repeats : 1));
}

static int usage(void) {
    fputs("Usage: unmodified [--cpu] [--turns N] [--paced] WORKLOAD\n"
          "  --cpu      Use the first CPU, even if there is a GPU\n"
          "  --turns N  The length of the small kernels' loop, which by default takes 200 us\n"
          "  --paced    Print \"ready\", then time a round for each line of standard input\n"
          "'device' prints the device's kind, that length and its name. The workloads are:\n ",
          stderr);
    for (const workload *const *each = workloads; *each; each++)
        fprintf(stderr, " %s", (*each)->name);
    fputc('\n', stderr);
    return 2;
}

static int describe_device(bool wants_cpu) {
    char name[256];
    open_device(wants_cpu);
    CHECK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    printf("%s %u %s\n", is_gpu ? "gpu" : "cpu", measure_turns(), name);
    return 0;
}

int main(int argc, char **argv) {
    int wants_cpu = 0, is_paced = 0;
    const struct option options[] = {
        {"cpu", no_argument, &wants_cpu, 1},
        {"paced", no_argument, &is_paced, 1},
        {"turns", required_argument, NULL, 't'},
        {0},
    };
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;)
        if (option && (option != 't' || !(turns = (unsigned)strtoul(optarg, NULL, 10))))
            return usage();
    if (optind != argc - 1)
        return usage();
    if (!strcmp(argv[optind], "device"))
        return describe_device(wants_cpu);
    const workload *const *found = workloads;
    while (*found && strcmp((*found)->name, argv[optind]) != 0)
        found++;
    const workload *chosen = *found;
    if (!chosen)
        return usage();

    open_device(wants_cpu);
    chosen->open();
    double median = 0;
    if (is_paced)
        run_paced(chosen);
    else
        median = median_of_runs(chosen, chosen->repeats ? ROUNDS * chosen->repeats : 1);
    if (runs)
        chosen->check();
    if (!is_paced)
        printf("%.9f\n", median);
    CHECK(clReleaseCommandQueue(queue));
    CHECK(clReleaseContext(context));
    return 0;
}
