/* Host memory for results. A fresh page costs more than most filters do, so memory that NumPy has
 * freed is kept, up to a limit, for the next result of about its size. */
#ifndef CLF_PYTHON_POOL_H
#define CLF_PYTHON_POOL_H

#include <stddef.h>

typedef struct {
    char *data;
    size_t bytes;
} pool_block;

/* Its contents are not defined. Returns NULL if there is no memory. */
pool_block *pool_take(size_t bytes);

/* Takes NULL too. */
void pool_give(pool_block *block);

/* The bytes that are kept for reuse, and the most that may be. */
size_t pool_kept(void);
size_t pool_limit(void);

#endif
