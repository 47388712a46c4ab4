/* Sixteen threads each send blocks of 128 KB through a small kernel, and wait for each. The kernels
 * run side by side, with no queue or lock of ours. Run it from the top of the project. */
#include <clfleet/clfleet.h>
#include <pthread.h>
#include <stdio.h>

#define THREADS 16
#define BLOCKS 200
#define ITEMS ((size_t)256)
#define EACH 128
#define WORDS (ITEMS * EACH)

static clf_fleet *fleet;
static clf_kernel *kernel;

typedef struct {
    pthread_t thread;
    uint32_t number, checksum;
    clf_error *error;
    uint32_t block[WORDS], sums[WORDS];
} processor;

static void *process(void *argument) {
    processor *p = argument;
    clf_array *block = clf_array_wrap(fleet, p->block, CLF_U32, 1, (size_t[]){WORDS}, &p->error);
    clf_array *sums = clf_array_wrap(fleet, p->sums, CLF_U32, 1, (size_t[]){WORDS}, &p->error);
    clf_launch *launch = clf_launch_new(kernel, 1, (size_t[]){ITEMS}, &p->error);
    clf_launch_in(launch, "block", block);
    clf_launch_out(launch, "sums", sums);
    clf_launch_number(launch, "each", EACH);

    for (uint32_t n = 0; n < BLOCKS && !p->error; n++) {
        for (uint32_t i = 0; i < WORDS; i++)
            p->block[i] = i * (p->number + 1) ^ n;
        clf_job *job = clf_submit(launch, &p->error);
        if (clf_job_wait(job, &p->error))
            for (uint32_t i = 0; i < WORDS; i++)
                p->checksum += p->sums[i] >> 3;
        clf_job_release(job);
    }
    clf_launch_release(launch);
    clf_array_release(sums);
    clf_array_release(block);
    return NULL;
}

static bool report(clf_error *error) {
    if (error)
        fprintf(stderr, "%s%s\n", clf_error_log(error), clf_error_message(error));
    clf_error_release(error);
    return !error;
}

int main(void) {
    static processor processors[THREADS];
    clf_error *error = NULL;
    fleet = clf_fleet_open(NULL, &error);
    kernel = clf_kernel_from_file(fleet, "examples/blocks.cl", NULL, NULL, &error);
    bool ok = report(error);
    uint32_t started = 0;
    while (ok && started < THREADS) {
        processors[started].number = started;
        ok = !pthread_create(&processors[started].thread, NULL, process, &processors[started]);
        started += ok;
    }
    for (processor *p = processors; p < processors + started; p++) {
        pthread_join(p->thread, NULL);
        ok &= report(p->error);
        printf("thread %u: %u\n", p->number, p->checksum);
    }
    clf_kernel_release(kernel);
    clf_fleet_release(fleet);
    return !ok;
}
