#include "files/tiff_blocks.h"

#include "files/io.h"
#include "files/threads.h"
#include "files/tiff_compress.h"

/* What one task compresses, unless a block is larger or a band smaller. */
#define TASK_BYTES ((size_t)256 << 10)

/* What may wait to be compressed and stored, unless one band is larger. */
#define HELD_BYTES ((size_t)16 << 20)
#define HELD_BANDS 256

typedef struct {
    tiff_run run;
    GError *error;
    bool is_done;
} task;

typedef struct {
    size_t plane, top, rows;
    size_t block_bytes;
    guchar *pixels; /* Its blocks, end to end: from left to right, and a layer at a time. */
    size_t task_count;
    task *tasks;
} band;

struct tiff_blocks {
    const image_layout *layout;
    const tiff_grid *grid;
    tiff_block_store *store;
    void *user;
    GThreadPool *pool; /* NULL if there is too little to share. */
    band *filling;     /* Or NULL. */
    GQueue waiting;    /* Full bands, in the file's order. */
    size_t most_waiting;

    GMutex lock; /* Guards each task's `is_done`. */
    GCond done;
};

static size_t band_blocks(const tiff_grid *grid) {
    return grid->layers * grid->across;
}

static void free_band(void *pointer) {
    band *rows = pointer;
    for (task *work = rows->tasks; work && work < rows->tasks + rows->task_count; work++) {
        g_free(work->run.packed);
        g_free(work->run.bounds);
        g_clear_error(&work->error);
    }
    g_free(rows->tasks);
    g_free(rows->pixels);
    g_free(rows);
}

static size_t block_rows(const tiff_blocks *blocks, const band *rows) {
    return blocks->layout->encoding.tile_height ? blocks->grid->height : rows->rows;
}

/* Its pixels start as zeros, which pad the tiles at the edges. */
static band *start_band(const tiff_blocks *blocks, size_t row, GError **error) {
    const tiff_grid *grid = blocks->grid;
    size_t height = blocks->layout->height, top = row % height;
    band made = {.plane = row / height, .top = top, .rows = MIN(grid->height, height - top)};
    made.block_bytes = grid->block_bytes / grid->height * block_rows(blocks, &made);
    made.pixels = try_allocate(band_blocks(grid) * made.block_bytes, error);
    return made.pixels ? g_memdup2(&made, sizeof made) : NULL;
}

static void put_row(const tiff_blocks *blocks, band *rows, size_t y, const guchar *row) {
    const image_layout *layout = blocks->layout;
    const tiff_grid *grid = blocks->grid;
    size_t size = clf_type_size(layout->type), pixel_bytes = size * layout->channels;
    guchar *to = rows->pixels + y * (grid->block_bytes / grid->height);
    for (size_t layer = 0; layer < grid->layers; layer++) {
        for (size_t x = 0; x < layout->width; x += grid->width, to += rows->block_bytes) {
            size_t count = MIN(grid->width, layout->width - x);
            if (grid->layers == 1)
                memcpy(to, row + x * pixel_bytes, count * pixel_bytes);
            else
                copy_spaced(to, 1, row + x * pixel_bytes + layer * size, grid->layers, count, size);
        }
    }
}

static void run_task(void *data, void *user) {
    task *work = data;
    tiff_blocks *blocks = user;
    tiff_compress(&work->run, &blocks->layout->encoding, &work->error);
    g_mutex_lock(&blocks->lock);
    work->is_done = true;
    g_cond_signal(&blocks->done);
    g_mutex_unlock(&blocks->lock);
}

static void start_tasks(tiff_blocks *blocks, band *rows) {
    const tiff_grid *grid = blocks->grid;
    size_t count = band_blocks(grid), each = MAX(TASK_BYTES / rows->block_bytes, 1);
    rows->task_count = (count + each - 1) / each;
    rows->tasks = g_new0(task, rows->task_count);
    for (size_t i = 0; i < rows->task_count; i++) {
        rows->tasks[i].run = (tiff_run){.pixels = rows->pixels + i * each * rows->block_bytes,
                                        .count = MIN(each, count - i * each),
                                        .height = block_rows(blocks, rows),
                                        .width = grid->width,
                                        .samples = blocks->layout->channels / grid->layers,
                                        .type = blocks->layout->type};
        if (blocks->pool)
            g_thread_pool_push(blocks->pool, &rows->tasks[i], NULL);
        else
            run_task(&rows->tasks[i], blocks);
    }
}

/* `place` counts the blocks of the band. */
static bool store_block(const tiff_blocks *blocks, const band *rows, size_t place, void *data,
                        size_t bytes, GError **error) {
    const tiff_grid *grid = blocks->grid;
    size_t layer = place / grid->across, down = rows->top / grid->height;
    size_t index = (layer * grid->down + down) * grid->across + place % grid->across;
    return blocks->store(blocks->user, rows->plane, index, data, bytes, error);
}

static bool store_plain(const tiff_blocks *blocks, const band *rows, GError **error) {
    for (size_t place = 0; place < band_blocks(blocks->grid); place++)
        if (!store_block(blocks, rows, place, rows->pixels + place * rows->block_bytes,
                         rows->block_bytes, error))
            return false;
    return true;
}

static bool store_compressed(tiff_blocks *blocks, const band *rows, GError **error) {
    size_t place = 0;
    for (const task *work = rows->tasks; work < rows->tasks + rows->task_count; work++) {
        g_mutex_lock(&blocks->lock);
        while (!work->is_done)
            g_cond_wait(&blocks->done, &blocks->lock);
        g_mutex_unlock(&blocks->lock);
        if (work->error)
            return FAIL(error, "%s", work->error->message);
        const tiff_run *run = &work->run;
        for (size_t i = 0; i < run->count; i++)
            if (!store_block(blocks, rows, place++, run->packed + run->bounds[i],
                             run->bounds[i + 1] - run->bounds[i], error))
                return false;
    }
    return true;
}

/* A band that fails stays in the queue, since threads may still be at work on it. */
static bool store_until(tiff_blocks *blocks, size_t left, GError **error) {
    while (blocks->waiting.length > left) {
        const band *rows = g_queue_peek_head(&blocks->waiting);
        if (!(rows->tasks ? store_compressed(blocks, rows, error)
                          : store_plain(blocks, rows, error)))
            return false;
        free_band(g_queue_pop_head(&blocks->waiting));
    }
    return true;
}

bool tiff_blocks_write(tiff_blocks *blocks, size_t first, size_t count, const void *rows,
                       GError **error) {
    const image_layout *layout = blocks->layout;
    for (size_t i = 0; i < count; i++) {
        if (!blocks->filling && !(blocks->filling = start_band(blocks, first + i, error)))
            return false;
        size_t y = (first + i) % layout->height - blocks->filling->top;
        put_row(blocks, blocks->filling, y, (const guchar *)rows + i * image_row_bytes(layout));
        if (y + 1 < blocks->filling->rows)
            continue;
        if (layout->encoding.codec)
            start_tasks(blocks, blocks->filling);
        g_queue_push_tail(&blocks->waiting, g_steal_pointer(&blocks->filling));
        if (!store_until(blocks, blocks->most_waiting, error))
            return false;
    }
    return true;
}

bool tiff_blocks_finish(tiff_blocks *blocks, GError **error) {
    return store_until(blocks, 0, error);
}

tiff_blocks *tiff_blocks_new(const image_layout *layout, const tiff_grid *grid,
                             tiff_block_store *store, void *user, GError **error) {
    tiff_blocks *blocks = g_new(tiff_blocks, 1);
    *blocks = (tiff_blocks){.layout = layout, .grid = grid, .store = store, .user = user};
    g_mutex_init(&blocks->lock);
    g_cond_init(&blocks->done);
    if (!layout->encoding.codec || image_rows(layout) <= TASK_BYTES / image_row_bytes(layout))
        return blocks;
    size_t bands = HELD_BYTES / (band_blocks(grid) * grid->block_bytes);
    blocks->most_waiting = CLAMP(bands, 1, HELD_BANDS);
    blocks->pool = thread_pool_new(run_task, blocks, "compress", error);
    if (!blocks->pool)
        g_clear_pointer(&blocks, tiff_blocks_free);
    return blocks;
}

void tiff_blocks_free(tiff_blocks *blocks) {
    if (blocks->pool)
        g_thread_pool_free(blocks->pool, TRUE, TRUE);
    g_queue_clear_full(&blocks->waiting, free_band);
    g_clear_pointer(&blocks->filling, free_band);
    g_cond_clear(&blocks->done);
    g_mutex_clear(&blocks->lock);
    g_free(blocks);
}
