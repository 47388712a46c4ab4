/* The steps of the analysis, each by itself, with no job submitted. This module holds a whole
 * libclfleet, and takes only that one's handles. */
#include "base/error.h"
#include "kernel/analyse.h"
#include "kernel/diagnostics.h"

#include <stdlib.h>
#include <time.h>

#define TILES 16

typedef struct {
    double verdict_seconds, tile_seconds; /* The second is for one tile's regions. */
    bool is_shared;                       /* More than one tile has something to write. */
} judgement;

bool clf_bench_judge(const clf_launch *launch, judgement *result, clf_error **error);
void clf_bench_slice(const clf_kernel *kernel);

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Finds the regions that a job would. */
static bool tile_writes(const clf_verdict *verdict, clf_range units) {
    bool writes = false;
    for (unsigned i = 0; i < verdict->array_count; i++) {
        const clf_partition *partition = &verdict->arrays[i].partition;
        clf_region touched = clf_partition_touched(partition, units);
        clf_region owned = clf_partition_owned(partition, units);
        if (partition->overrun_count)
            clf_partition_reach(partition, units);
        writes |= clf_region_size(partition->merging.bytes ? &touched : &owned) > 0;
    }
    return writes;
}

static void plan_tiles(const clf_verdict *verdict, judgement *result) {
    size_t units = verdict->unit_count, tiles = clf_min(units, TILES), writers = 0;
    double start = cpu_seconds();
    for (size_t t = 0; t < tiles; t++)
        writers += tile_writes(verdict, (clf_range){units * t / tiles, units * (t + 1) / tiles});
    result->tile_seconds = (cpu_seconds() - start) / (double)tiles;
    result->is_shared = writers > 1;
}

/* Fails where clf_submit would refuse what the analysis finds. */
bool clf_bench_judge(const clf_launch *launch, judgement *result, clf_error **error) {
    const clf_kernel_launch *self = clf_as_kernel_launch(launch);
    clf_declaration *declaration = calloc(1, sizeof *declaration);
    if (!clf_allocated(declaration, error))
        return false;
    bool ok = !launch->error && clf_declare(self, declaration, error);
    if (launch->error)
        clf_error_share(error, launch->error);
    double start = cpu_seconds();
    clf_analysis *analysis =
        ok ? clf_analyse(&(clf_analysis_request){.launch = self}, declaration, error) : NULL;
    result->verdict_seconds = cpu_seconds() - start;
    ok = analysis &&
         clf_diagnose_errors(&(clf_analysed_launch){self, declaration, analysis->verdict}, error);
    if (ok)
        plan_tiles(analysis->verdict, result);
    clf_analysis_release(analysis);
    clf_declaration_clear(declaration);
    free(declaration);
    return ok;
}

/* Gets the kernel's slices again, as making it did. */
void clf_bench_slice(const clf_kernel *kernel) {
    clf_slices slices;
    clf_slices_get(kernel->fleet, &kernel->program, kernel->signature, &slices);
    clf_slices_clear(&slices);
}
