#include "ops/reduce/binning.h"

#include "base/error.h"
#include "base/type.h"
#include "ops/reduce/keys.h"

#include "histogram.cl.h"
#include "ranges.cl.h"

#include <clfleet/reductions.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_KEYS 256
#define SAMPLED_BINS 64
#define GPU_COUNTERS 8192
#define GPU_UNROLL 4

/* One range with the most bins has two counters more. */
#define CPU_COUNTERS (CLF_MAX_BINS + 2)

/* A CPU's copies of the counters should stay in its nearest cache. */
#define CPU_COPIED_COUNTERS 4096

_Static_assert(sizeof(clf_histogram_frame) <= sizeof((clf_pass){0}.frame), "a pass holds a frame");

bool clf_binning_check_count(size_t bins, clf_error **error) {
    bool ok = bins >= 1 && bins <= CLF_MAX_BINS;
    if (!ok)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "a histogram has 1 to %d bins, not %zu", CLF_MAX_BINS,
                 bins);
    return ok;
}

/* Sets the keys that are counted, of which there may be none. */
static void set_range(clf_histogram_frame *frame, clf_type type, double low, double high) {
    uint64_t past = 0;
    bool has_past = high < INFINITY && clf_first_key_from(type, nextafter(high, INFINITY), &past);
    frame->last = has_past ? past - 1 : clf_greatest_key(type);
    if (!clf_first_key_from(type, low, &frame->first) || (has_past && past <= frame->first)) {
        frame->first = 1;
        frame->last = 0;
    }
}

/* Whether arithmetic finds the bin of most elements, as judged near both ends of a few bins. */
static bool is_nearly_even(clf_type type, const double *edges, size_t bins, long double width) {
    size_t tries = 0, misses = 0;
    for (size_t bin = 0; bin < bins; bin += 1 + bins / SAMPLED_BINS) {
        long double low = edges[bin], high = edges[bin + 1];
        if (!clf_type_is_float(type)) {
            low = ceill(low);
            high = ceill(high) - 1;
        }
        for (int eighths = 1; low <= high && eighths < 8; eighths += 6, tries++) {
            long double element = low + (high - low) * eighths / 8;
            misses += floorl((element - edges[0]) * bins / width) != bin;
        }
    }
    return misses <= tries / 8;
}

/* Any guess gives the right counts. With none, the kernel bisects. */
static void set_guess(clf_histogram_frame *frame, clf_type type, const double *edges, size_t bins) {
    long double width = (long double)edges[bins] - edges[0];
    if (!(width > 0 && width < INFINITY) || !is_nearly_even(type, edges, bins, width))
        return;
    int exponent = clf_type_is_float(type) ? -ilogbl(width) / 2 : 0;
    frame->exponent = exponent;
    frame->scale = (float)ldexpl(bins / width, -2 * exponent);
    frame->bias = (float)((clf_element_of_key(type, frame->first) - edges[0]) * bins / width);
}

static bool open_table(clf_binning *binning, clf_type type, size_t words, unsigned source,
                       size_t table_offset, clf_error **error) {
    *binning = (clf_binning){
        .type = type,
        .arguments = {[2] = {.kind = CLF_ARGUMENT_BUFFER, .buffer = CLF_CONSTANTS},
                      {.kind = CLF_ARGUMENT_BUFFER, .buffer = CLF_PARTIAL},
                      {.kind = CLF_ARGUMENT_FRAME, .size = sizeof(clf_histogram_frame)}},
    };
    clf_source_arguments(source, binning->arguments);
    binning->frame.table = (int)(table_offset / clf_word_bytes(binning->type));
    binning->table = calloc(words + 1, clf_word_bytes(binning->type));
    return clf_allocated(binning->table, error);
}

/* The table then ends with that word and a 0. */
static void set_word(clf_binning *binning, size_t index, uint64_t word) {
    if (clf_word_bytes(binning->type) == sizeof word)
        ((uint64_t *)binning->table)[index] = word;
    else
        ((uint32_t *)binning->table)[index] = (uint32_t)word;
    binning->table_bytes = (index + 2) * clf_word_bytes(binning->type);
}

static void add_bin(clf_binning *binning, uint64_t first_key) {
    set_word(binning, (size_t)binning->frame.bins++, first_key);
}

bool clf_binning_init(clf_binning *binning, clf_type type, const double *edges, size_t bins,
                      unsigned source, size_t table_offset, clf_error **error) {
    if (!open_table(binning, type, bins, source, table_offset, error))
        return false;
    set_range(&binning->frame, type, edges[0], edges[bins]);
    set_guess(&binning->frame, type, edges, bins);
    uint64_t key;
    for (size_t i = 0; i < bins && clf_first_key_from(type, edges[i], &key); i++)
        add_bin(binning, key);
    if (!binning->frame.bins)
        add_bin(binning, 0);
    return true;
}

bool clf_binning_init_keys(clf_binning *binning, clf_type type, uint64_t first, uint64_t last,
                           unsigned shift, unsigned source, size_t table_offset,
                           clf_error **error) {
    size_t bins = ((last - first) >> shift) + 1;
    if (!open_table(binning, type, bins, source, table_offset, error))
        return false;
    binning->frame.first = first;
    binning->frame.last = last;
    binning->frame.scale = ldexpf(1, -(int)shift);
    for (uint64_t i = 0; i < bins; i++)
        add_bin(binning, first + (i << shift));
    return true;
}

bool clf_binning_init_ranges(clf_binning *binning, clf_type type, const uint64_t *ranges,
                             size_t count, unsigned source, clf_error **error) {
    if (!open_table(binning, type, 1 + count * CLF_RANGE_WORDS, source, 0, error))
        return false;
    binning->has_ranges = true;
    binning->frame.bins = 1;
    set_word(binning, 0, count);
    for (size_t i = 0; i < count; i++) {
        uint64_t first = ranges[3 * i], span = ranges[3 * i + 1] - first, shift = ranges[3 * i + 2];
        const uint64_t words[CLF_RANGE_WORDS] = {first, span, shift, (uint64_t)binning->frame.bins};
        for (size_t word = 0; word < CLF_RANGE_WORDS; word++)
            set_word(binning, 1 + i * CLF_RANGE_WORDS + word, words[word]);
        binning->frame.bins += (int)(span >> shift) + 2;
    }
    return true;
}

void clf_binning_clear(clf_binning *binning) {
    free(binning->table);
}

static size_t count_counters(const clf_binning *binning) {
    return clf_type_size(binning->type) == 1 ? BYTE_KEYS : (size_t)binning->frame.bins;
}

/* The counters that a work-group has to itself, or 0 if it has no room for a set. */
static size_t capacity_of(const clf_binning *binning, const clf_traits *device) {
    clf_kernel_shape shape = clf_columns_for(binning->type, false, device).shape;
    if (shape == CLF_SHAPE_GPU)
        return count_counters(binning) <= GPU_COUNTERS ? GPU_COUNTERS : 0;
    bool has_room = device->private_memory >= 2 * sizeof(cl_uint) * CLF_MAX_BINS;
    return shape == CLF_SHAPE_CPU && has_room ? CPU_COUNTERS : 0;
}

void clf_binning_program(const clf_binning *binning, const clf_traits *device,
                         clf_program_source *program) {
    clf_columns columns = clf_columns_for(binning->type, false, device);
    columns.unroll = clf_min(columns.unroll, GPU_UNROLL);
    *program = (clf_program_source){.text = binning->has_ranges ? ranges_source : histogram_source};
    size_t used = clf_columns_options(&columns, binning->type, program);
    snprintf(program->options + used, sizeof program->options - used, " -DCAPACITY=%zu",
             capacity_of(binning, device));
}

void clf_binning_costs(const clf_binning *binning, clf_variant *variant) {
    variant->buffers[CLF_PARTIAL] = (clf_cost){.fixed = count_counters(binning) * sizeof(cl_uint)};
}

void clf_binning_plan(const clf_binning *binning, clf_tile_plan *plan) {
    plan->partial_bytes = count_counters(binning) * sizeof(cl_uint);
    plan->zeroes_partial = true;
}

/* Each work-group clears its counters and adds them up, so there are only enough to be even. */
static size_t count_groups(const clf_binning *binning, const clf_columns *columns,
                           const clf_traits *device, size_t elements) {
    size_t groups = clf_columns_groups(columns, binning->type, elements);
    if (columns->shape == CLF_SHAPE_PLAIN)
        return groups * (columns->row_words / columns->components);
    size_t units = clf_max(device->compute_units, 1);
    if (columns->shape == CLF_SHAPE_GPU)
        return clf_min(groups, 16 * units);
    size_t worthwhile = clf_divide_up(elements, 64 * count_counters(binning) * units);
    return clf_min(groups, clf_min(worthwhile, 8) * units);
}

void clf_binning_pass(const clf_binning *binning, const clf_traits *device, clf_stretch stretch,
                      clf_pass *pass) {
    clf_columns columns = clf_columns_for(binning->type, false, device);
    size_t groups = count_groups(binning, &columns, device, (size_t)stretch.count);
    size_t copies = columns.group > 1 ? 32 : 8;
    size_t room = columns.group > 1 ? GPU_COUNTERS : CPU_COPIED_COUNTERS;
    while (copies > 1 && copies * count_counters(binning) > room)
        copies /= 2;
    clf_histogram_frame frame = binning->frame;
    frame.stretch = stretch;
    frame.bins = (int)count_counters(binning);
    frame.copies = (int)copies;
    pass->kernel = "histogram";
    pass->grid = (clf_grid){1, {groups * columns.group}, {columns.group}, {0}};
    pass->arguments = binning->arguments;
    pass->argument_count = CLF_COUNT(binning->arguments);
    memcpy(pass->frame, &frame, sizeof frame);
}

void clf_binning_add(const clf_binning *binning, const void *partial, uint64_t *counts) {
    const uint32_t *counters = partial, *starts = binning->table;
    size_t bins = (size_t)binning->frame.bins;
    if (clf_type_size(binning->type) > 1) {
        for (size_t bin = 0; bin < bins; bin++)
            counts[bin] += counters[bin];
        return;
    }
    for (size_t key = binning->frame.first, bin = 0; key <= binning->frame.last; key++) {
        while (bin + 1 < bins && starts[bin + 1] <= key)
            bin++;
        counts[bin] += counters[key];
    }
}
