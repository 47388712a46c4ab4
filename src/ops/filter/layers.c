#include "ops/filter/layers.h"

#include "base/type.h"
#include "ops/filter/footprint.h"
#include "ops/filter/program.h"

#include "layers.cl.h"

#include <CL/cl_platform.h>
#include <stdlib.h>
#include <string.h>

/* More rows and columns than this are slow to compile as straight code. */
#define MAX_UNROLLED_VISITS 256

/* A GPU's work-group, and the elements of its lines that a work-item keeps in registers: usually,
 * and at most. */
#define GPU_GROUP 256
#define GPU_ELEMENTS 16
#define GPU_MOST_ELEMENTS 64

#define WORD_BITS 64

typedef struct column {
    int32_t x;
    size_t count;   /* Of its rows. */
    uint64_t *rows; /* A bit for each, by z and then y. */
    /* Its neighbours in its nest, or NULL. The rows of the inner one are among its own. */
    struct column *inner, *outer;
} column;

typedef struct {
    const clf_stage *stage;
    size_t words, count;
    column *columns; /* Those that have members, with the fewest first. */
    uint64_t *bits;
} nesting;

static int compare_columns(const void *first, const void *second) {
    const column *a = first, *b = second;
    return a->count != b->count ? (a->count > b->count) - (a->count < b->count) : a->x - b->x;
}

static void list_columns(nesting *n) {
    const size_t *size = n->stage->size;
    for (size_t x = 0; x < size[CLF_X]; x++) {
        column own = {(int32_t)x, .rows = n->bits + x * n->words};
        for (size_t z = 0, row = 0; z < size[CLF_Z]; z++) {
            for (size_t y = 0; y < size[CLF_Y]; y++, row++) {
                bool is_member = clf_footprint_has(n->stage, z, y, x);
                own.rows[row / WORD_BITS] |= (uint64_t)is_member << row % WORD_BITS;
                own.count += is_member;
            }
        }
        if (own.count)
            n->columns[n->count++] = own;
    }
    qsort(n->columns, n->count, sizeof *n->columns, compare_columns);
}

static bool is_within(const nesting *n, const column *inner, const column *outer) {
    for (size_t i = 0; i < n->words; i++)
        if (inner->rows[i] & ~outer->rows[i])
            return false;
    return true;
}

/* Each column goes on the nest that already has the most of its rows, and no others. */
static void link_columns(nesting *n) {
    for (column *own = n->columns; own < n->columns + n->count; own++) {
        for (column *other = own; !own->inner && other > n->columns;) {
            other--;
            if (!other->outer && is_within(n, other, own)) {
                other->outer = own;
                own->inner = other;
            }
        }
    }
}

/* A layer's parts, in the order in which a kernel meets them. */
typedef enum {
    START_NEST,
    ADD_ROW,
    SHARE_LINE,
    TAKE_COLUMN,
} action;

/* As an entry of the table, or as a call of the macro that has the action's name. */
static void write_action(action what, size_t a, size_t b, bool as_code, FILE *out) {
    static const char *const calls[] = {"START_NEST(", "ADD_ROW(", "SHARE_LINE(", "TAKE_COLUMN("};
    int32_t numbers[] = {(int32_t)a, (int32_t)b};
    size_t count = what == ADD_ROW ? 2 : what == TAKE_COLUMN;
    if (!as_code) {
        fwrite(numbers, sizeof *numbers, count, out);
        return;
    }
    fprintf(out, " %s", calls[what]);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "%s%d", i ? ", " : "", numbers[i]);
    fputs(");", out);
}

/* Writes the layer whose first column is `first`, and returns the first of the nest's next. */
static const column *write_layer(const nesting *n, const column *first, bool as_code,
                                 clf_footprint *counts, FILE *out) {
    const column *inner = first->inner, *next = first;
    size_t rows = first->count - (inner ? inner->count : 0), columns = 0;
    for (; next && next->count == first->count; next = next->outer)
        columns++;
    counts->layers++;
    counts->visits += rows + columns;
    if (!as_code)
        fwrite((int32_t[]){!inner, (int32_t)rows, (int32_t)columns}, sizeof(int32_t), 3, out);
    if (!inner)
        write_action(START_NEST, 0, 0, as_code, out);
    size_t height = n->stage->size[CLF_Y];
    for (size_t i = 0; i < n->words; i++) {
        for (uint64_t fresh = first->rows[i] & ~(inner ? inner->rows[i] : 0); fresh;
             fresh &= fresh - 1) {
            size_t row = i * WORD_BITS + (size_t)__builtin_ctzll(fresh);
            write_action(ADD_ROW, row / height, row % height, as_code, out);
        }
    }
    write_action(SHARE_LINE, 0, 0, as_code, out);
    for (const column *own = first; own != next; own = own->outer)
        write_action(TAKE_COLUMN, (size_t)own->x, 0, as_code, out);
    return next;
}

static bool write_layers(const clf_stage *stage, bool as_code, clf_footprint *counts, FILE *out,
                         clf_error **error) {
    nesting n = {stage, .words = clf_divide_up(stage->size[CLF_Z] * stage->size[CLF_Y], WORD_BITS)};
    n.columns = calloc(stage->size[CLF_X], sizeof *n.columns);
    n.bits = calloc(stage->size[CLF_X] * n.words, sizeof *n.bits);
    bool ok = clf_allocated(n.columns, error) && clf_allocated(n.bits, error);
    if (ok) {
        list_columns(&n);
        link_columns(&n);
    }
    for (size_t i = 0; i < n.count; i++)
        for (const column *at = n.columns[i].inner ? NULL : &n.columns[i]; at;)
            at = write_layer(&n, at, as_code, counts, out);
    free(n.columns);
    free(n.bits);
    return ok;
}

bool clf_add_layers(clf_stage_builder *b) {
    clf_stage *stage = clf_last_stage(b);
    return write_layers(stage, false, &stage->footprint, b->weights.file, b->error);
}

bool clf_layers_write(const clf_stage *stage, FILE *out, clf_error **error) {
    bool ok = true;
    clf_write_macro(out, "TILE_BYTES", CLF_LAYERS_TILE_BYTES);
    if (stage->footprint.visits <= MAX_UNROLLED_VISITS) {
        fputs("#define ALL_LAYERS", out);
        ok = write_layers(stage, true, &(clf_footprint){0}, out, error);
    }
    fprintf(out, "\n%s", layers_source);
    return ok;
}

/* A line is a whole number of columns for each work-item, and at least half of it is the strip if
 * local memory allows. */
bool clf_layers_gpu_blocking(const clf_stage *stage, const clf_traits *device,
                             clf_blocking *blocks) {
    size_t group = clf_min(GPU_GROUP, clf_max(device->max_group, 1));
    size_t halo = clf_stage_row_halo(stage), bytes = clf_type_size(stage->work);
    size_t tables = (stage->size[CLF_Z] + stage->size[CLF_Y] + GPU_ELEMENTS) * sizeof(cl_long);
    size_t room = clf_less(device->local_memory, tables + 64) / (group * bytes);
    size_t columns =
        clf_min(clf_max(clf_divide_up(2 * halo, group), 1), clf_min(room, GPU_MOST_ELEMENTS));
    if (columns * group <= halo)
        return false;
    size_t elements = clf_min(bytes > sizeof(cl_int) ? GPU_ELEMENTS / 2 : GPU_ELEMENTS, room);
    size_t strip = columns * group - halo, run = clf_max(elements / columns, 1);
    *blocks = clf_apart_blocking(stage, group, run, strip);
    return true;
}
