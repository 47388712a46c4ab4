#include "ops/segment/table.h"

#include "base/error.h"
#include "base/locks.h"
#include "base/pages.h"
#include "base/parallel.h"
#include "base/type.h"
#include "ops/segment/shard.h"
#include "runtime/tiles/accumulator.h"

#include <stdlib.h>
#include <string.h>

/* A thread is worth starting for so many records or rows. */
#define THREAD_ITEMS 8192

#define ALONG_AXES                                                                                 \
    (CLF_OBJECT_BOX_START | CLF_OBJECT_BOX_END | CLF_OBJECT_CENTROID | CLF_OBJECT_CENTER_OF_MASS)
#define MOST_COLUMNS (10 + 4 * CLF_MAX_AXES)

typedef struct {
    clf_property which;
    unsigned axis;
    size_t size, start; /* In bytes: of one value, and where the first is. */
} column;

struct clf_table {
    atomic_uint references;
    clf_measuring how;
    clf_shard shards[CLF_SHARDS];
    pthread_mutex_t locks[CLF_SHARDS]; /* Each guards its shard while records are added. */

    /* Finishing turns the shards into these. */
    size_t count, column_count, value_bytes;
    column columns[MOST_COLUMNS];
    char *values;
};

clf_table *clf_table_new(const clf_measuring *how, clf_error **error) {
    clf_table *table = malloc(sizeof *table);
    if (!clf_allocated(table, error))
        return NULL;
    *table = (clf_table){.references = 1, .how = *how};
    for (size_t i = 0; i < CLF_SHARDS; i++)
        table->locks[i] = CLF_BRIEF_LOCK;
    return table;
}

clf_table *clf_table_retain(clf_table *table) {
    atomic_fetch_add(&table->references, 1);
    return table;
}

void clf_table_release(clf_table *table) {
    if (!table || atomic_fetch_sub(&table->references, 1) > 1)
        return;
    clf_table_take(table, NULL);
    clf_pages_free(table->values, table->value_bytes);
    free(table);
}

typedef struct {
    clf_table *table;
    const char *records;
    size_t count;
    unsigned char *shards; /* Each record's. */
    atomic_bool lacks_memory;
} adding;

static const clf_record *record_at(const adding *work, size_t index) {
    return (const clf_record *)(work->records + index * work->table->how.record_bytes);
}

static size_t next_of_shard(const adding *work, size_t shard, size_t from) {
    const unsigned char *found = memchr(work->shards + from, (int)shard, work->count - from);
    return found ? (size_t)(found - work->shards) : work->count;
}

static void add_to_shard(void *argument, size_t shard) {
    adding *work = argument;
    clf_table *table = work->table;
    _Alignas(clf_totals) char room[CLF_MOST_TOTAL_BYTES];
    pthread_mutex_lock(&table->locks[shard]);
    for (size_t i = next_of_shard(work, shard, 0), next; i < work->count; i = next) {
        next = next_of_shard(work, shard, i + 1);
        __builtin_prefetch(record_at(work, next));
        clf_totals_of(&table->how, record_at(work, i), (clf_totals *)room);
        if (!clf_shard_add(&table->shards[shard], &table->how, (clf_totals *)room))
            work->lacks_memory = true;
    }
    pthread_mutex_unlock(&table->locks[shard]);
}

bool clf_table_add_records(clf_table *table, const void *records, size_t count, clf_error **error) {
    adding work = {table, records, count, malloc(count + 1), false};
    if (!clf_allocated(work.shards, error))
        return false;
    for (size_t i = 0; i < count; i++)
        work.shards[i] = (unsigned char)clf_shard_of(record_at(&work, i)->label);
    clf_in_parallel(CLF_SHARDS, count / THREAD_ITEMS, add_to_shard, &work);
    free(work.shards);
    return !work.lacks_memory || clf_allocated(NULL, error);
}

bool clf_table_merge(clf_table *table, const void *taken, size_t bytes, clf_error **error) {
    _Alignas(clf_totals) char room[CLF_MOST_TOTAL_BYTES];
    size_t each = table->how.total_bytes;
    bool ok = bytes % each == 0 || clf_accumulator_refuse(error);
    for (size_t at = 0; ok && at < bytes; at += each) {
        const clf_totals *totals = memcpy(room, (const char *)taken + at, each);
        ok = clf_shard_add(&table->shards[clf_shard_of(totals->label)], &table->how, totals) ||
             clf_allocated(NULL, error);
    }
    return ok;
}

void clf_table_take(clf_table *table, FILE *to) {
    for (clf_shard *shard = table->shards; shard < table->shards + CLF_SHARDS; shard++) {
        if (to && shard->count)
            fwrite(shard->rows, table->how.total_bytes, shard->count, to);
        clf_shard_clear(shard);
    }
}

static void lay_out_columns(clf_table *table) {
    const clf_measuring *how = &table->how;
    for (unsigned which = 1; which < CLF_OBJECT_BACKGROUND; which *= 2) {
        unsigned count = !(which & how->wanted) ? 0 : which & ALONG_AXES ? how->axes : 1;
        size_t size = clf_type_size(clf_property_type(how, which));
        for (unsigned axis = 0; axis < count; axis++) {
            table->columns[table->column_count++] = (column){which, axis, size, table->value_bytes};
            table->value_bytes += clf_round_up(table->count * size, sizeof(double));
        }
    }
}

typedef struct {
    clf_table *table;
    uint64_t *labels; /* All, in order, or NULL if they have no gaps. */
    uint64_t least;
} finishing;

static int compare_labels(const void *a, const void *b) {
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

/* Labels usually have no gaps, and then need no sorting. */
static bool order_labels(finishing *work, clf_error **error) {
    const clf_table *table = work->table;
    uint64_t *labels = calloc(table->count + 1, sizeof *labels), greatest = 0;
    if (!clf_allocated(labels, error))
        return false;
    size_t count = 0;
    for (const clf_shard *shard = table->shards; shard < table->shards + CLF_SHARDS; shard++) {
        for (size_t i = 0; i < shard->count; i++, count++) {
            labels[count] = clf_shard_row(shard, &table->how, i)->label;
            work->least = clf_min(work->least, labels[count]);
            greatest = clf_max(greatest, labels[count]);
        }
    }
    if (greatest - work->least + 1 == count) {
        free(labels);
        return true;
    }
    qsort(labels, count, sizeof *labels, compare_labels);
    work->labels = labels;
    return true;
}

static size_t row_of(const finishing *work, uint64_t label) {
    if (!work->labels)
        return label - work->least;
    const uint64_t *found =
        bsearch(&label, work->labels, work->table->count, sizeof label, compare_labels);
    return (size_t)(found - work->labels);
}

static void finish_shard(void *argument, size_t index) {
    const finishing *work = argument;
    clf_table *table = work->table;
    clf_shard *shard = &table->shards[index];
    for (size_t i = 0; i < shard->count; i++) {
        const clf_totals *totals = clf_shard_row(shard, &table->how, i);
        size_t row = row_of(work, totals->label);
        for (const column *own = table->columns; own < table->columns + table->column_count; own++)
            clf_totals_get(&table->how, totals, own->which, own->axis,
                           table->values + own->start + row * own->size);
    }
    clf_shard_clear(shard);
}

bool clf_table_finish(clf_table *table, clf_error **error) {
    for (size_t i = 0; i < CLF_SHARDS; i++)
        table->count += table->shards[i].count;
    lay_out_columns(table);
    finishing work = {table, .least = UINT64_MAX};
    table->values = clf_pages_new(table->value_bytes, error);
    if (!table->values || !order_labels(&work, error))
        return false;
    clf_in_parallel(CLF_SHARDS, table->count / THREAD_ITEMS, finish_shard, &work);
    free(work.labels);
    return true;
}

size_t clf_table_rows(const clf_table *table) {
    return table ? table->count : 0;
}

bool clf_table_column(const clf_table *table, clf_property which, unsigned axis, size_t first,
                      size_t count, void *values, clf_error **error) {
    if (!clf_given(table, "table", error) || (count && !clf_given(values, "values", error)))
        return false;
    const column *own = table->columns, *end = own + table->column_count;
    while (own < end && own->which != which)
        own++;
    if (own == end) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "%#x is not one property that was measured", which);
        return false;
    }
    if (axis >= table->how.axes || first > table->count || count > table->count - first) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT,
                 "the table has %u axes and %zu rows, so not axis %u of %zu rows from row %zu",
                 table->how.axes, table->count, axis, count, first);
        return false;
    }
    own += which & ALONG_AXES ? axis : 0;
    if (count)
        memcpy(values, table->values + own->start + first * own->size, count * own->size);
    return true;
}
