#include "pool.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE ((size_t)2 << 20)
#define MOST_BLOCKS 16
#define MOST_BYTES ((size_t)4 << 30)
#define SHARE_OF_MEMORY 8

/* Guards the list. It is only ever tried, since a forked child may have inherited it held. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pool_block *idle[MOST_BLOCKS]; /* The oldest comes first. */
static size_t idle_count;
static atomic_size_t idle_bytes;

size_t pool_kept(void) {
    return idle_bytes;
}

size_t pool_limit(void) {
    size_t share = (size_t)sysconf(_SC_PHYS_PAGES) / SHARE_OF_MEMORY * (size_t)getpagesize();
    return share < MOST_BYTES ? share : MOST_BYTES;
}

static void unmap(pool_block *block) {
    munmap(block->data, block->bytes);
    free(block);
}

static pool_block *unlist(size_t index) {
    pool_block *block = idle[index];
    idle_bytes -= block->bytes;
    for (idle_count--; index < idle_count; index++)
        idle[index] = idle[index + 1];
    return block;
}

/* If none suits, as much is unmapped as is about to be mapped. So the pool never adds to the most
 * memory that results have taken at one time. */
static pool_block *reuse(size_t bytes) {
    for (size_t i = idle_count; i--;)
        if (idle[i]->bytes >= bytes && idle[i]->bytes - bytes <= bytes / 4)
            return unlist(i);
    for (size_t left = idle_bytes > bytes ? idle_bytes - bytes : 0;
         idle_count && idle_bytes > left;)
        unmap(unlist(0));
    return NULL;
}

pool_block *pool_take(size_t bytes) {
    bytes = (bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    pool_block *block = NULL;
    if (pthread_mutex_trylock(&lock) == 0) {
        block = reuse(bytes);
        pthread_mutex_unlock(&lock);
    }
    if (block || !(block = malloc(sizeof *block)))
        return block;
    block->bytes = bytes;
    block->data =
        mmap(NULL, block->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block->data == MAP_FAILED) {
        free(block);
        return NULL;
    }
    madvise(block->data, block->bytes, MADV_HUGEPAGE);
    return block;
}

void pool_give(pool_block *block) {
    if (!block)
        return;
    size_t limit = pool_limit();
    if (block->bytes > limit || pthread_mutex_trylock(&lock) != 0) {
        unmap(block);
        return;
    }
    while (idle_count == MOST_BLOCKS || (idle_count && idle_bytes + block->bytes > limit))
        unmap(unlist(0));
    idle[idle_count++] = block;
    idle_bytes += block->bytes;
    pthread_mutex_unlock(&lock);
}
