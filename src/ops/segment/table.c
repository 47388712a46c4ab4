#include "ops/segment/table.h"

#include "base/error.h"
#include "runtime/tiles/accumulator.h"

#include <stdlib.h>
#include <string.h>

/* So many consecutive labels have consecutive slots, since they tend to come together. */
#define NEIGHBOURS 64

struct clf_table {
    atomic_uint references;
    clf_measuring how;
    size_t count, room;
    char *rows;
    /* A hash table of twice the room, in which each slot has a row's index plus 1, or 0. Once it is
     * finished, it has only those indices, in the order of their labels. */
    size_t *slots;
};

clf_table *clf_table_new(const clf_measuring *how, clf_error **error) {
    clf_table *table = malloc(sizeof *table);
    if (clf_allocated(table, error))
        *table = (clf_table){.references = 1, .how = *how};
    return table;
}

clf_table *clf_table_retain(clf_table *table) {
    atomic_fetch_add(&table->references, 1);
    return table;
}

void clf_table_release(clf_table *table) {
    if (!table || atomic_fetch_sub(&table->references, 1) > 1)
        return;
    free(table->rows);
    free(table->slots);
    free(table);
}

static clf_totals *row_at(const clf_table *table, size_t index) {
    return (clf_totals *)(table->rows + index * table->how.total_bytes);
}

static size_t *find_slot(const clf_table *table, uint64_t label) {
    size_t at = (label / NEIGHBOURS * 0x9e3779b97f4a7c15U >> 24) * NEIGHBOURS + label % NEIGHBOURS;
    for (;; at += NEIGHBOURS + 1) {
        size_t *slot = &table->slots[at & (2 * table->room - 1)];
        if (!*slot || row_at(table, *slot - 1)->label == label)
            return slot;
    }
}

static bool grow(clf_table *table, clf_error **error) {
    size_t room = clf_max(4 * table->room, NEIGHBOURS);
    char *rows = reallocarray(table->rows, room, table->how.total_bytes);
    if (!clf_allocated(rows, error))
        return false;
    table->rows = rows;
    size_t *slots = calloc(2 * room, sizeof *slots);
    if (!clf_allocated(slots, error))
        return false;
    free(table->slots);
    table->slots = slots;
    table->room = room;
    for (size_t i = 0; i < table->count; i++)
        *find_slot(table, row_at(table, i)->label) = i + 1;
    return true;
}

static bool add_totals(clf_table *table, const clf_totals *totals, clf_error **error) {
    if (table->count == table->room && !grow(table, error))
        return false;
    size_t *slot = find_slot(table, totals->label);
    if (*slot) {
        clf_totals_add(&table->how, row_at(table, *slot - 1), totals);
    } else {
        memcpy(row_at(table, table->count), totals, table->how.total_bytes);
        *slot = ++table->count;
    }
    return true;
}

bool clf_table_add_records(clf_table *table, const void *records, size_t count, clf_error **error) {
    _Alignas(clf_totals) char room[CLF_MOST_TOTAL_BYTES];
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        const char *record = (const char *)records + i * table->how.record_bytes;
        clf_totals_of(&table->how, (const clf_record *)record, (clf_totals *)room);
        ok = add_totals(table, (clf_totals *)room, error);
    }
    return ok;
}

bool clf_table_merge(clf_table *table, const void *taken, size_t bytes, clf_error **error) {
    _Alignas(clf_totals) char room[CLF_MOST_TOTAL_BYTES];
    size_t each = table->how.total_bytes;
    bool ok = bytes % each == 0 || clf_accumulator_refuse(error);
    for (size_t at = 0; ok && at < bytes; at += each)
        ok = add_totals(table, memcpy(room, (const char *)taken + at, each), error);
    return ok;
}

void clf_table_take(clf_table *table, FILE *to) {
    if (!table->count)
        return;
    if (to)
        fwrite(table->rows, table->how.total_bytes, table->count, to);
    memset(table->slots, 0, 2 * table->room * sizeof *table->slots);
    table->count = 0;
}

static int compare_rows(const void *a, const void *b, void *table) {
    uint64_t first = row_at(table, *(const size_t *)a)->label;
    uint64_t second = row_at(table, *(const size_t *)b)->label;
    return (first > second) - (first < second);
}

bool clf_table_finish(clf_table *table, clf_error **error) {
    size_t *order = calloc(table->count + 1, sizeof *order);
    if (!clf_allocated(order, error))
        return false;
    uint64_t least = UINT64_MAX, greatest = 0;
    for (size_t i = 0; i < table->count; i++) {
        least = clf_min(least, row_at(table, i)->label);
        greatest = clf_max(greatest, row_at(table, i)->label);
    }
    /* Labels usually have no gaps, and then need no sorting. */
    bool is_gapless = greatest - least + 1 == table->count;
    for (size_t i = 0; i < table->count; i++)
        order[is_gapless ? row_at(table, i)->label - least : i] = i;
    if (!is_gapless)
        qsort_r(order, table->count, sizeof *order, compare_rows, table);
    free(table->slots);
    table->slots = order;
    return true;
}

size_t clf_table_rows(const clf_table *table) {
    return table ? table->count : 0;
}

bool clf_table_column(const clf_table *table, clf_property which, unsigned axis, size_t first,
                      size_t count, void *values, clf_error **error) {
    if (!clf_given(table, "table", error) || (count && !clf_given(values, "values", error)))
        return false;
    const clf_measuring *how = &table->how;
    if (!(which & how->wanted) || which & (which - 1) || which == CLF_OBJECT_BACKGROUND) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "%#x is not one property that was measured", which);
        return false;
    }
    if (axis >= how->axes || first > table->count || count > table->count - first) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT,
                 "the table has %u axes and %zu rows, so not axis %u of %zu rows from row %zu",
                 how->axes, table->count, axis, count, first);
        return false;
    }
    size_t size = clf_type_size(clf_property_type(how, which));
    for (size_t i = 0; i < count; i++)
        clf_totals_get(how, row_at(table, table->slots[first + i]), which, axis,
                       (char *)values + i * size);
    return true;
}
