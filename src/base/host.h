/* The limits that this process runs under. */
#ifndef CLF_BASE_HOST_H
#define CLF_BASE_HOST_H

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* The number of cores that this thread may run on. */
static inline unsigned clf_host_cores(void) {
    cpu_set_t cores;
    /* The call fails only if there are more cores than the set holds. */
    return sched_getaffinity(0, sizeof cores, &cores) ? CPU_SETSIZE : (unsigned)CPU_COUNT(&cores);
}

static inline size_t clf_page_bytes(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* The stack that a new thread gets. */
static inline size_t clf_host_stack_bytes(void) {
    pthread_attr_t defaults;
    size_t bytes = 0;
    if (pthread_attr_init(&defaults) == 0) {
        pthread_attr_getstacksize(&defaults, &bytes);
        pthread_attr_destroy(&defaults);
    }
    return bytes;
}

/* One of the limits that `ulimit` sets, such as RLIMIT_AS, or SIZE_MAX if there is none. */
static inline size_t clf_host_limit(unsigned resource) {
    struct rlimit limit;
    bool is_set = getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    return is_set ? limit.rlim_cur : SIZE_MAX;
}

#define CLF_LIMIT_TEXT 160

static inline bool clf_host_can_map(size_t bytes, int access) {
    void *pages = mmap(NULL, bytes, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return pages != MAP_FAILED && munmap(pages, bytes) == 0;
}

/* Whether a limit keeps the process from taking `bytes` more. If so, `text` names it. */
static inline bool clf_host_lacks_memory(size_t bytes, char text[CLF_LIMIT_TEXT]) {
    size_t space = clf_host_limit(RLIMIT_AS), data = clf_host_limit(RLIMIT_DATA);
    /* Only pages that can be written count as data. */
    bool lacks_space = space != SIZE_MAX && !clf_host_can_map(bytes, PROT_NONE);
    if (!lacks_space && (data == SIZE_MAX || clf_host_can_map(bytes, PROT_READ | PROT_WRITE)))
        return false;
    snprintf(text, CLF_LIMIT_TEXT,
             "too little memory is left under the process's limit of %zu MiB of %s",
             (lacks_space ? space : data) >> 20,
             lacks_space ? "address space; raise it (ulimit -v)" : "data; raise it (ulimit -d)");
    return true;
}

/* Names the limit that has just kept a thread from starting. The result may lie in `text`. */
static inline const char *clf_host_thread_limit(char text[CLF_LIMIT_TEXT]) {
    return clf_host_lacks_memory(2 * clf_host_stack_bytes(), text)
               ? text
               : "the limit on threads and processes has been reached; raise it (ulimit -u, or a "
                 "container's limit on pids)";
}

#endif
