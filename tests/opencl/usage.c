#include "usage.h"

#include "../../opencl/record.h"

static atomic_size_t launches, split, shared, bytes;

void __real_clf_record_job(clf_kernel_record *record, const clf_job *job);
void __wrap_clf_record_job(clf_kernel_record *record, const clf_job *job);

void __wrap_clf_record_job(clf_kernel_record *record, const clf_job *job) {
    size_t tiles = 0, devices = 0;
    for (unsigned i = 0; i < job->fleet->device_count; i++) {
        const clf_job_device *part = &job->devices[i];
        tiles += part->tiles;
        devices += part->tiles > 0;
        bytes += part->traffic.in + part->traffic.out;
    }
    launches += record != NULL;
    split += record && tiles > 1;
    shared += record && devices > 1;
    __real_clf_record_job(record, job);
}

usage usage_so_far(void) {
    return (usage){launches, split, shared, bytes};
}
