#ifndef CLF_BASE_CORES_H
#define CLF_BASE_CORES_H

#include <sched.h>

/* The number of cores that this thread may run on. */
static inline unsigned clf_host_cores(void) {
    cpu_set_t cores;
    /* The call fails only if there are more cores than the set holds. */
    return sched_getaffinity(0, sizeof cores, &cores) ? CPU_SETSIZE : (unsigned)CPU_COUNT(&cores);
}

#endif
