#include "plan/specialization.h"

/* The usual seconds that it takes to have a program in memory. */
static const double seconds_to_get[] = {
    [CLF_IN_MEMORY] = 0, [CLF_ON_DISK] = 0.02, [CLF_UNCOMPILED] = 1};

/* A kind of job that has been used so often will probably be used as often again, so a build has
 * half of its time to make up. */
#define REPAID_PART 0.5

/* Whoever runs a job of so many elements twice has stopped trying sizes out, and wants all the
 * speed that there is. */
#define LARGE_WORK 0x1p24

/* A GPU's loads are this much slower than its arithmetic. A CPU's peak already allows for them. */
#define GPU_LOAD_COST 8

clf_specialization clf_specialization_choose(clf_specialization_case job) {
    double wait = seconds_to_get[job.specialized];
    bool is_large = job.work >= LARGE_WORK;
    bool repays = job.uses * job.loss >= REPAID_PART * wait || (is_large && job.uses > 1);
    if (job.loss >= wait || job.specialized < job.general ||
        (job.specialized == job.general && (repays || is_large)))
        return CLF_RUN_SPECIALIZED;
    return repays ? CLF_RUN_GENERAL_AND_BUILD : CLF_RUN_GENERAL;
}

double clf_general_seconds(const clf_traits *device, double taps) {
    return taps * (device->kind == CLF_DEVICE_CPU ? 1 : GPU_LOAD_COST) /
           (clf_traits_peak(device) * 1e6);
}
