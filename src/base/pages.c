#include "base/pages.h"

#include "base/error.h"
#include "base/sizes.h"

#include <sys/mman.h>

static void *map(size_t bytes, int flags, clf_error **error) {
    void *pages = mmap(NULL, clf_max(bytes, 1), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    if (pages == MAP_FAILED) {
        CLF_FAIL(error, CLF_ERROR_MEMORY, "cannot allocate %zu bytes of host memory", bytes);
        return NULL;
    }
    /* Filters walk down columns, which misses the TLB at every row with small pages. */
    madvise(pages, bytes, MADV_HUGEPAGE);
    return pages;
}

void *clf_pages_new(size_t bytes, clf_error **error) {
    return map(bytes, 0, error);
}

void *clf_pages_reserve(size_t bytes, clf_error **error) {
    return map(bytes, MAP_NORESERVE, error);
}

void clf_pages_free(void *pages, size_t bytes) {
    if (pages)
        munmap(pages, clf_max(bytes, 1));
}
