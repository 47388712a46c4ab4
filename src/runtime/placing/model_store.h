/* Times that were measured, by key: in memory, and in a file that every fleet reads when it opens.
 * It holds a few thousand, and drops those that were used longest ago. Thread-safe. */
#ifndef CLF_RUNTIME_PLACING_MODEL_STORE_H
#define CLF_RUNTIME_PLACING_MODEL_STORE_H

#include "plan/estimate.h"

#include <stdint.h>

typedef struct clf_model_store clf_model_store;

/* Returns NULL if memory runs out. */
clf_model_store *clf_model_store_open(void);
void clf_model_store_close(clf_model_store *model_store);

/* Writes what is new, along with what other fleets have written in the meantime. */
void clf_model_store_save(clf_model_store *model_store);

/* Counts one more use of the key, and returns the count. Such a count is the `ordinal` below, which
 * says how old a time is. */
uint32_t clf_model_store_count(clf_model_store *model_store, uint64_t key);

/* A time is in doubt if it is stale, or if its last sample was far longer than usual. Adding to a
 * stale time replaces it. */
clf_estimate clf_model_store_recall(clf_model_store *model_store, uint64_t key, uint32_t ordinal);
void clf_model_store_add(clf_model_store *model_store, uint64_t key, uint32_t ordinal,
                         double seconds);

#endif
