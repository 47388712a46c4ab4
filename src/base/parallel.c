#include "base/parallel.h"

#include "base/host.h"
#include "base/sizes.h"

#include <stdatomic.h>

typedef struct {
    void (*run)(void *work, size_t index);
    void *work;
    size_t count;
    atomic_size_t next;
} loop;

static void *take_indices(void *argument) {
    loop *own = argument;
    for (size_t index; (index = own->next++) < own->count;)
        own->run(own->work, index);
    return NULL;
}

void clf_in_parallel(size_t count, size_t threads, void (*run)(void *work, size_t index),
                     void *work) {
    loop all = {run, work, count, 0};
    pthread_t others[CLF_MAX_THREADS];
    size_t started = 0;
    threads = clf_min(clf_min(threads, count), CLF_MAX_THREADS);
    threads = threads > 1 ? clf_min(threads, clf_host_cores()) : 1;
    while (started + 1 < threads && !pthread_create(&others[started], NULL, take_indices, &all))
        started++;
    take_indices(&all);
    while (started)
        pthread_join(others[--started], NULL);
}
