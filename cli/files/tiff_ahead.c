#include "files/tiff_ahead.h"

#include "files/threads.h"
#include "files/tiff_band.h"

#define TASKS_PER_THREAD 4

/* What one task decodes, if the blocks allow: small bands are joined, and large ones shared. */
#define TASK_BYTES ((size_t)1 << 20)

/* The most that is held, unless one band is larger. */
#define AHEAD_BYTES ((size_t)128 << 20)

typedef struct batch batch;

typedef struct {
    batch *rows;
    size_t part;
    GError *error;
} task;

/* Whole bands, which may be of several planes. Each task decodes its share of each. */
struct batch {
    size_t first, end;
    guchar *pixels;
    int unwanted; /* Atomic. */
    size_t unfinished;
    size_t parts;
    task tasks[];
};

struct tiff_ahead {
    const image_reader *reader;
    const tiff_stack *stack;
    GThreadPool *pool;
    size_t threads;

    /* The reader's own. */
    GQueue batches; /* Consecutive. */
    size_t queued_tasks;
    size_t most_tasks; /* It starts again from 1 after a jump, since the next may come soon. */

    GMutex lock; /* Guards `idle`, and each batch's `unfinished`. */
    GCond finished;
    GSList *idle; /* Decoders. The last to be used is taken first, so that few are made. */
};

static const tiff_plane *plane_at(const tiff_ahead *ahead, size_t row) {
    return tiff_stack_plane(ahead->stack, row / ahead->reader->layout.height);
}

/* The band that holds `row`. It has no rows if there is none. */
static band_share band_at(const tiff_ahead *ahead, size_t row) {
    const image_layout *layout = &ahead->reader->layout;
    const tiff_plane *plane = row < image_rows(layout) ? plane_at(ahead, row) : NULL;
    if (!plane || !plane->band_rows)
        return (band_share){0};
    size_t top = row % layout->height / plane->band_rows * plane->band_rows;
    return (band_share){plane->place, top, MIN(plane->band_rows, layout->height - top), 0, 1};
}

static bool decode(const tiff_ahead *ahead, band_decoder *decoder, task *work) {
    batch *rows = work->rows;
    size_t row_bytes = image_row_bytes(&ahead->reader->layout);
    for (size_t row = rows->first; row < rows->end && !g_atomic_int_get(&rows->unwanted);) {
        band_share share = band_at(ahead, row);
        share.part = work->part;
        share.parts = rows->parts;
        if (!band_decoder_read(decoder, &share, rows->pixels + (row - rows->first) * row_bytes,
                               &work->error))
            return false;
        row += share.rows;
    }
    return true;
}

static void run_task(void *data, void *user) {
    task *work = data;
    tiff_ahead *ahead = user;
    g_mutex_lock(&ahead->lock);
    band_decoder *decoder = ahead->idle ? ahead->idle->data : NULL;
    ahead->idle = g_slist_remove(ahead->idle, decoder);
    g_mutex_unlock(&ahead->lock);

    if (!decoder)
        decoder = band_decoder_new(ahead->reader);
    if (!decode(ahead, decoder, work))
        g_clear_pointer(&decoder, band_decoder_free);

    g_mutex_lock(&ahead->lock);
    if (decoder)
        ahead->idle = g_slist_prepend(ahead->idle, decoder);
    if (--work->rows->unfinished == 0)
        g_cond_signal(&ahead->finished);
    g_mutex_unlock(&ahead->lock);
}

/* Where the batch that starts at `first` ends. */
static size_t batch_end(const tiff_ahead *ahead, size_t first) {
    size_t most_rows = TASK_BYTES / image_row_bytes(&ahead->reader->layout);
    size_t end = first + band_at(ahead, first).rows;
    for (size_t rows; (rows = band_at(ahead, end).rows) && end + rows - first <= most_rows;)
        end += rows;
    return end;
}

/* Returns false if there is no memory for it. */
static bool start_batch(tiff_ahead *ahead, size_t first, size_t end) {
    const image_layout *layout = &ahead->reader->layout;
    size_t bytes = (end - first) * image_row_bytes(layout);
    const tiff_plane *plane = plane_at(ahead, first);
    size_t parts =
        CLAMP(bytes / TASK_BYTES, 1, MIN(plane->band_blocks, TASKS_PER_THREAD * ahead->threads));
    guchar *pixels = g_try_malloc(bytes);
    if (!pixels)
        return false;
    batch *rows = g_malloc(sizeof *rows + parts * sizeof *rows->tasks);
    *rows =
        (batch){.first = first, .end = end, .pixels = pixels, .unfinished = parts, .parts = parts};
    g_queue_push_tail(&ahead->batches, rows);
    ahead->queued_tasks += parts;
    for (size_t part = 0; part < parts; part++) {
        rows->tasks[part] = (task){.rows = rows, .part = part};
        /* While a job has the cores, mere copying loses more by the hand-over than it gains. */
        if (plane->compressed)
            g_thread_pool_push(ahead->pool, &rows->tasks[part], NULL);
        else
            run_task(&rows->tasks[part], ahead);
    }
    return true;
}

static void wait_for(tiff_ahead *ahead, const batch *rows) {
    g_mutex_lock(&ahead->lock);
    while (rows->unfinished)
        g_cond_wait(&ahead->finished, &ahead->lock);
    g_mutex_unlock(&ahead->lock);
}

/* Drops the batches that end at or before `row`. */
static void drop_before(tiff_ahead *ahead, size_t row) {
    for (GList *link = ahead->batches.head; link && ((batch *)link->data)->end <= row;
         link = link->next)
        g_atomic_int_set(&((batch *)link->data)->unwanted, true);
    for (batch *rows; (rows = g_queue_peek_head(&ahead->batches)) && rows->end <= row;) {
        wait_for(ahead, rows);
        for (size_t part = 0; part < rows->parts; part++)
            g_clear_error(&rows->tasks[part].error);
        ahead->queued_tasks -= rows->parts;
        g_free(rows->pixels);
        g_free(g_queue_pop_head(&ahead->batches));
    }
}

static void top_up(tiff_ahead *ahead) {
    size_t row_bytes = image_row_bytes(&ahead->reader->layout);
    size_t start = ((batch *)g_queue_peek_head(&ahead->batches))->first;
    while (ahead->queued_tasks < ahead->most_tasks) {
        size_t first = ((batch *)g_queue_peek_tail(&ahead->batches))->end;
        size_t end = batch_end(ahead, first);
        if (end == first || !plane_at(ahead, first)->compressed ||
            (end - start) * row_bytes > AHEAD_BYTES || !start_batch(ahead, first, end))
            return;
    }
}

/* Makes the batch that holds `row` the first in the queue. */
static batch *move_to(tiff_ahead *ahead, size_t row) {
    batch *head = g_queue_peek_head(&ahead->batches);
    if (head && row >= head->first && row < head->end)
        return head;
    bool jumps = head && row != head->end;
    ahead->most_tasks = jumps ? 1 : MIN(2 * ahead->most_tasks, TASKS_PER_THREAD * ahead->threads);
    drop_before(ahead, head && row < head->first ? SIZE_MAX : row);
    size_t first = row - row % ahead->reader->layout.height + band_at(ahead, row).top;
    if (g_queue_is_empty(&ahead->batches) && !start_batch(ahead, first, batch_end(ahead, first)))
        return NULL;
    top_up(ahead);
    return g_queue_peek_head(&ahead->batches);
}

size_t tiff_ahead_read(tiff_ahead *ahead, size_t first, size_t count, void *rows, GError **error) {
    const batch *held = move_to(ahead, first);
    if (!held)
        return FAIL(error, "there is no memory for a row of its tiles or strips");
    wait_for(ahead, held);
    for (size_t part = 0; part < held->parts; part++)
        if (held->tasks[part].error)
            return FAIL(error, "%s", held->tasks[part].error->message);
    size_t row_bytes = image_row_bytes(&ahead->reader->layout);
    count = MIN(count, held->end - first);
    memcpy(rows, held->pixels + (first - held->first) * row_bytes, count * row_bytes);
    return count;
}

tiff_ahead *tiff_ahead_new(const image_reader *reader, const tiff_stack *stack, GError **error) {
    tiff_ahead *ahead = g_new(tiff_ahead, 1);
    *ahead = (tiff_ahead){.reader = reader, .stack = stack};
    ahead->pool = thread_pool_new(run_task, ahead, "decode", error);
    if (!ahead->pool) {
        g_free(ahead);
        return NULL;
    }
    ahead->threads = g_thread_pool_get_num_threads(ahead->pool);
    ahead->most_tasks = TASKS_PER_THREAD * ahead->threads;
    g_mutex_init(&ahead->lock);
    g_cond_init(&ahead->finished);
    return ahead;
}

void tiff_ahead_free(tiff_ahead *ahead) {
    drop_before(ahead, SIZE_MAX);
    g_thread_pool_free(ahead->pool, FALSE, TRUE);
    g_slist_free_full(ahead->idle, band_decoder_free);
    g_cond_clear(&ahead->finished);
    g_mutex_clear(&ahead->lock);
    g_free(ahead);
}
