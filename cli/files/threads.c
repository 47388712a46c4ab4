#include "files/threads.h"

#define MAX_THREADS 16

GThreadPool *thread_pool_new(GFunc run, void *user, const char *verb, GError **error) {
    return thread_pool_of(MIN(g_get_num_processors(), MAX_THREADS), run, user, verb, error);
}

GThreadPool *thread_pool_of(size_t threads, GFunc run, void *user, const char *verb,
                            GError **error) {
    g_autoptr(GError) cause = NULL;
    GThreadPool *pool = g_thread_pool_new(run, user, (int)threads, TRUE, &cause);
    if (pool && g_thread_pool_get_num_threads(pool) > 0)
        return pool;
    set_failure(error, STATUS_FAILED, "no thread can be started to %s it (%s)", verb,
                cause->message);
    if (pool)
        g_thread_pool_free(pool, TRUE, TRUE);
    return NULL;
}
