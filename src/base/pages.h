/* Host memory for bulk data: page-aligned, zeroed, and not resident until it is touched. */
#ifndef CLF_BASE_PAGES_H
#define CLF_BASE_PAGES_H

#include <clfleet/error.h>

void *clf_pages_new(size_t bytes, clf_error **error);

/* Likewise, but it may be far larger than the memory that there is. */
void *clf_pages_reserve(size_t bytes, clf_error **error);

void clf_pages_free(void *pages, size_t bytes);

#endif
