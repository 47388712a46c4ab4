/* The audit of a verdict. If each tile is sent what it touches and owns what it writes, and no tile
 * is sent what another owns, then the split is safe. */
#include "audit.h"

#include "analysis/verdict.h"
#include "library/support.h"

#define MAX_BYTES (1 << 15) /* Of an array. */
#define MAX_TILES 16
#define PADDED (1 << 19) /* Any overrun that is bounded by this gets a pad. */

/* For one byte of an array, a bit for each tile. */
typedef struct {
    uint16_t touching, owning;
    bool is_written;
} byte_use;

typedef struct {
    const sample *sample;
    clf_pointer_facts pointers[FIRST_LOCAL_VARIABLE];
    clf_array_facts arrays[MAX_ARRAYS];
    clf_verdict *verdict;
    bool has_pads;
    unsigned tile_count;
    size_t tile_ends[MAX_TILES]; /* In units. */
    byte_use *uses[MAX_ARRAYS];
} division;

/* Most arrays just hold what is touched, and some are shorter, longer, or given twice. */
static unsigned choose_arrays(sample *s, division *d) {
    unsigned count = 0;
    for (unsigned i = 0; i < FIRST_ARRAY + s->tree.array_count; i++) {
        d->pointers[i].array = -1;
        if (i < FIRST_ARRAY || s->launch.is_null[i - FIRST_ARRAY])
            continue;
        size_t size = bytes_of(s->tree.variables[i].self->type);
        int64_t last = s->real.memory.touched[i - FIRST_ARRAY].last;
        size_t elements = last < 0 || last >= MAX_BYTES ? 100 : (size_t)last / size + 1;
        if (!pick(&s->state, 0, 3))
            elements = pick(&s->state, clf_less(elements, 10) + 1, elements + 30);
        d->pointers[i].array = (int)count;
        if (count && !pick(&s->state, 0, 15)) {
            size_t shared = pick(&s->state, 0, count - 1);
            size_t offset = d->arrays[shared].bytes / 2 * pick(&s->state, 0, 2);
            d->pointers[i] = (clf_pointer_facts){(int)shared, .offset = offset / size * size};
        }
        d->pointers[i].bytes = elements * size;
        count += d->pointers[i].array == (int)count;
        clf_array_facts *facts = &d->arrays[d->pointers[i].array];
        facts->bytes = clf_max(facts->bytes, d->pointers[i].offset + elements * size);
        facts->is_output |= s->tree.is_written[i - FIRST_ARRAY];
        facts->is_replaced = facts->is_output && pick(&s->state, 0, 1);
        facts->is_shiftable = true;
    }
    return count;
}

static void choose_tiles(uint64_t *seed, division *d) {
    size_t units = d->verdict->unit_count, most = 2 * units / pick(seed, 2, MAX_TILES) + 1;
    for (size_t end = 0; end < units; d->tile_ends[d->tile_count++] = end)
        end = d->tile_count + 1 < MAX_TILES ? clf_min(end + pick(seed, 1, most), units) : units;
}

static clf_range units_of(const division *d, const clf_partition *partition, unsigned tile) {
    if (!d->verdict->is_split)
        return (clf_range){0, partition->unit_count};
    return (clf_range){tile ? d->tile_ends[tile - 1] : 0, d->tile_ends[tile]};
}

/* Returns false if the region passes the array's end, or has a byte twice. */
static bool mark(const division *d, unsigned array, clf_region region, unsigned tile, bool owns) {
    for (const clf_byte_box *box = region.boxes; box < region.boxes + region.count; box++) {
        for (size_t n = 0; n < clf_box_size(box); n++) {
            size_t offset = nth_byte_of(box, n);
            if (offset >= d->arrays[array].bytes)
                return false;
            byte_use *use = &d->uses[array][offset];
            uint16_t *tiles = owns ? &use->owning : &use->touching;
            if (*tiles >> tile & 1)
                return false;
            *tiles |= (uint16_t)(1U << tile);
        }
    }
    return true;
}

/* Where the byte lies in its array, and not in its parameter. */
static int64_t offset_of(const division *d, const byte_access *access) {
    return (int64_t)((uint64_t)access->offset + d->pointers[FIRST_ARRAY + access->array].offset);
}

static bool is_provided_for(const void *user, const byte_access *access) {
    const division *d = user;
    int array = d->pointers[FIRST_ARRAY + access->array].array;
    if (array < 0)
        return false;
    const clf_partition *partition = &d->verdict->arrays[array].partition;
    clf_cut cut = d->verdict->cut;
    unsigned tile = 0;
    while (position_of(&d->sample->launch, access->item, cut.axis) / cut.unit >= d->tile_ends[tile])
        tile++;
    byte_access moved = *access;
    moved.offset = offset_of(d, access);
    if (moved.offset < 0 || (size_t)moved.offset >= partition->bytes) {
        clf_byte_span reach = clf_partition_reach(partition, units_of(d, partition, tile));
        return !d->has_pads || (moved.offset >= reach.begin && moved.offset < reach.end);
    }
    byte_use use = d->uses[array][moved.offset];
    if (!(use.touching >> tile & 1) ||
        (access->reads && !access->follows_write && !partition->reads))
        return false;
    if (partition->merging.bytes)
        return access->writes ? is_true_of(partition->merging, &moved) : access->follows_write;
    return !access->writes || use.owning >> tile & 1;
}

/* Returns what is wrong with the array's regions, or NULL. */
static const char *find_fault(division *d, unsigned array) {
    const clf_array_verdict *verdict = &d->verdict->arrays[array];
    const clf_partition *partition = &verdict->partition;
    const memory *real = &d->sample->real.memory;
    byte_use *uses = d->uses[array] = allocate(partition->bytes * sizeof *uses);
    for (unsigned tile = 0; tile < d->tile_count; tile++) {
        clf_range units = units_of(d, partition, tile);
        if (!mark(d, array, clf_partition_touched(partition, units), tile, false) ||
            !mark(d, array, clf_partition_owned(partition, units), tile, true))
            return "a region passes its end, or has a byte twice";
        clf_region region = clf_partition_touched(partition, units);
        if (clf_range_size(clf_region_hull(&region)) >
            clf_cost_bytes(clf_partition_cost(partition), clf_range_size(units)))
            return "a tile needs more room than its cost says";
    }
    bool strays = false;
    for (const byte_access *a = real->accesses; a < real->accesses + real->access_count; a++) {
        size_t offset = (size_t)offset_of(d, a);
        if (d->pointers[FIRST_ARRAY + a->array].array != (int)array)
            continue;
        if (offset < partition->bytes)
            uses[offset].is_written |= a->writes;
        const clf_pointer_facts *own = &d->pointers[FIRST_ARRAY + a->array];
        strays |= offset - own->offset >= own->bytes && (a->writes || !verdict->overrun.writes);
    }
    for (const byte_use *use = uses; use < uses + partition->bytes; use++) {
        if (use->owning && (use->touching != use->owning || use->owning & (use->owning - 1)))
            return "a byte that one tile owns is not sent to that tile alone";
        if (use->owning && partition->is_filled && !use->is_written)
            return "it is not filled";
    }
    return verdict->surely_overruns && !strays ? "no access strays from it" : NULL;
}

static void print_division(const division *d) {
    print_error("Along dimension %u, in units of %zu, the tiles end at", d->verdict->cut.axis,
                d->verdict->cut.unit);
    for (unsigned tile = 0; tile < d->tile_count; tile++)
        print_error(" %zu", d->tile_ends[tile]);
    print_error(".\n");
    for (unsigned i = FIRST_ARRAY; i < FIRST_ARRAY + d->sample->tree.array_count; i++) {
        clf_pointer_facts pointer = d->pointers[i];
        if (pointer.array >= 0)
            print_error("a%u is at %zu in array %d, of %zu bytes%s\n", i, pointer.offset,
                        pointer.array, d->arrays[pointer.array].bytes,
                        d->arrays[pointer.array].is_replaced ? ", which is replaced" : "");
    }
}

static bool is_safe(division *d) {
    for (unsigned array = 0; array < d->verdict->array_count; array++) {
        const char *fault = find_fault(d, array);
        if (fault) {
            print_error("In array %u, %s.\n", array, fault);
            return false;
        }
    }
    if (d->verdict->null_parameter >= 0)
        print_error("No NULL pointer is followed.\n");
    return d->verdict->null_parameter < 0 && allows_all_accesses(d->sample, is_provided_for, d);
}

static void count_verdict(const division *d, verdict_tally *tally) {
    bool has_race = d->sample->real.memory.is_ambiguous, is_filled = false;
    for (unsigned array = 0; array < d->verdict->array_count; array++)
        is_filled |= d->verdict->arrays[array].partition.is_filled;
    tally->all++;
    tally->split += d->verdict->is_split;
    tally->without_race += !has_race;
    tally->split_without_race += d->verdict->is_split && !has_race;
    tally->filled += is_filled;
}

bool audit_verdict(sample *s, const clf_call *call, verdict_tally *tally) {
    division d = {.sample = s};
    clf_launch_facts facts = {*call, d.pointers, choose_arrays(s, &d), .arrays = d.arrays};
    for (unsigned axis = 0; axis < 3; axis++)
        facts.grains[axis] = clf_max(call->local[axis], 1) * (pick(&s->state, 0, 3) ? 1 : 3);
    facts.axis = (unsigned)pick(&s->state, 0, call->dimensions - 1);
    facts.keeps_axis = pick(&s->state, 0, 1);
    d.verdict = clf_verdict_find(&facts);
    assert_non_null(d.verdict);
    count_verdict(&d, tally);
    choose_tiles(&s->state, &d);

    clf_footprint footprint;
    clf_footprint_find(call, d.verdict->cut, &footprint);
    d.has_pads = d.verdict->is_split && is_bounded(&footprint, PADDED, false);
    bool is_sound = audit_footprint(s, &footprint) && is_safe(&d);
    if (!is_sound) {
        print_division(&d);
        print_footprint(&footprint);
    }
    clf_footprint_clear(&footprint);
    for (unsigned array = 0; array < MAX_ARRAYS; array++)
        free(d.uses[array]);
    clf_verdict_free(d.verdict);
    return is_sound;
}
