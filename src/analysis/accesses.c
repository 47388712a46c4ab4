#include "analysis/accesses.h"

#include "analysis/division.h"
#include "analysis/lattice.h"
#include "analysis/numbers.h"
#include "analysis/touches.h"

#include <stdlib.h>

/* Keeping a record costs as much as so many instructions. */
#define RECORD_STEPS 16

/* An opaque index that may go so far past local memory says nothing of the local size. */
#define UNBOUNDED_LOCAL ((int64_t)CLF_MIB)

static const clf_bounds near = {-CLF_FAR, CLF_FAR};

/* Returns the list, with room for one more, or NULL. */
static void *grow(clf_interpreter *run, void *list, size_t count, size_t *capacity, size_t size) {
    run->solver.budget -= RECORD_STEPS;
    if (count < *capacity)
        return list;
    size_t more = clf_max(2 * count, 32);
    list = realloc(list, more * size);
    *capacity = list ? more : *capacity;
    run->solver.budget = list ? run->solver.budget : -1;
    return list;
}

static const clf_object *object_of(const clf_interpreter *run, uint64_t bit) {
    return &run->slice->objects[__builtin_ctzll(bit)];
}

static void record_sure(clf_interpreter *run, const clf_store *store, const clf_lattice *lattice) {
    clf_footprint *footprint = run->footprint;
    clf_sure_write *list =
        grow(run, footprint->sure_writes, footprint->sure_count, &run->sure_capacity, sizeof *list);
    footprint->sure_writes = list ? list : footprint->sure_writes;
    if (list && lattice->bounds.least >= 0)
        list[footprint->sure_count++] =
            (clf_sure_write){object_of(run, store->object)->parameter, run->slice_index,
                             clf_lattice_box(lattice, store->bytes)};
}

void clf_record_sure_stores(clf_interpreter *run, uint64_t stores) {
    for (; stores && !run->guessing; stores &= stores - 1) {
        const clf_store *store = &run->stores[__builtin_ctzll(stores)];
        clf_lattice lattice;
        if (clf_lattice_of(run, &store->offset, &lattice))
            record_sure(run, store, &lattice);
    }
}

/* The bits of the stores that cover an access. */
static uint64_t find_stores(const clf_interpreter *run, const clf_store *access, bool is_exact) {
    uint64_t found = 0;
    for (unsigned i = 0; i < run->store_count; i++) {
        const clf_store *store = &run->stores[i];
        if (store->object == access->object &&
            (is_exact ? store->bytes == access->bytes : store->bytes >= access->bytes) &&
            clf_forms_equal(&store->offset, &access->offset))
            found |= (uint64_t)1 << i;
    }
    return found;
}

static void remember_store(clf_interpreter *run, const clf_store *store) {
    uint64_t bit = find_stores(run, store, true);
    if (!bit && run->store_count < CLF_MAX_STORES) {
        bit = (uint64_t)1 << run->store_count;
        run->stores[run->store_count++] = *store;
    }
    run->path.stored |= bit;
}

/* It is never empty, however far it lies. */
static clf_byte_span span_of(clf_bounds offsets) {
    return (clf_byte_span){
        (int64_t)clf_wide_max(clf_wide_min(offsets.least, CLF_FAR - 1), -CLF_FAR),
        (int64_t)clf_wide_max(clf_wide_min(offsets.most, CLF_FAR), 1 - CLF_FAR)};
}

/* The terms with large factors repeat the rest at a pitch. Of the ways to part the terms so, this
 * takes the one that leaves the widest gaps between neighbouring units' runs. */
static void find_pitch(clf_solver *solver, const clf_form *offset, int64_t bytes,
                       clf_touch *touch) {
    uint64_t slope = clf_magnitude(touch->slope);
    for (unsigned i = 0; i < offset->count; i++) {
        uint64_t threshold = clf_magnitude(offset->factors[i]), pitch = 0;
        if (threshold <= slope || threshold <= (uint64_t)bytes)
            continue;
        clf_form inner = clf_form_constant(offset->constant);
        for (unsigned j = 0; j < offset->count; j++) {
            if (clf_magnitude(offset->factors[j]) >= threshold)
                pitch = clf_gcd(clf_magnitude(offset->factors[j]), pitch);
            else
                clf_form_append(&inner, offset->symbols[j], offset->factors[j]);
        }
        clf_bounds bounds = clf_tight_bounds(solver, &inner);
        clf_wide run = bounds.most - bounds.least + bytes;
        if (pitch <= slope || pitch > CLF_FAR || run >= pitch || !clf_bounds_cover(near, bounds))
            continue;
        if (!touch->pitch ||
            (run + slope) * touch->pitch < ((clf_wide)touch->run + slope) * pitch) {
            touch->pitch = (int64_t)pitch;
            touch->phase = (int64_t)bounds.least;
            touch->run = (int64_t)run;
        }
    }
}

/* Sets the touch's slope, and leaves the rest in `offset`. A read gets none if its hull says more,
 * as with an index that is clamped to a table. */
static void find_slope(clf_interpreter *run, clf_form *offset, int64_t bytes, clf_touch *touch) {
    clf_form rest = *offset, unit = clf_form_symbol(CLF_UNIT_SYMBOL);
    clf_expose_unit(&run->solver, &rest);
    int64_t slope = clf_form_factor(&rest, CLF_UNIT_SYMBOL);
    touch->span = touch->hull;
    if (!slope || (clf_wide)clf_magnitude(slope) * run->footprint->unit_count > CLF_FAR ||
        !clf_form_add(&rest, -slope, &unit, &rest))
        return;
    clf_bounds bounds = clf_tight_bounds(&run->solver, &rest);
    bounds.most += bytes;
    if (!clf_bounds_cover(near, bounds) ||
        (bounds.most - bounds.least > touch->hull.end - touch->hull.begin &&
         clf_range_size(touch->units) > 1 && !touch->writes))
        return;
    touch->slope = slope;
    touch->span = (clf_byte_span){(int64_t)bounds.least, (int64_t)bounds.most};
    *offset = rest;
}

static void find_strides(const clf_solver *solver, const clf_form *offset, clf_touch *touch) {
    for (unsigned i = 0; i < offset->count; i++) {
        unsigned dimension = solver->symbols[offset->symbols[i]].dimension;
        uint64_t stride = clf_magnitude(offset->factors[i]);
        if (dimension-- && (!touch->strides[dimension] || stride < touch->strides[dimension]))
            touch->strides[dimension] = stride;
    }
}

static void locate(clf_interpreter *run, const clf_form *start, const clf_form *size, int64_t bytes,
                   bool is_array, clf_touch *touch) {
    clf_solver *solver = &run->solver;
    clf_form offset = clf_form_fold(solver, start), end;
    clf_bounds bounds = clf_tight_bounds(solver, &offset);
    bounds.most += bytes;
    if (size->count && clf_form_add(&offset, 1, size, &end))
        bounds.most = clf_wide_min(bounds.most, clf_tight_most(solver, &end));
    const clf_symbol_state *unit = &solver->symbols[CLF_UNIT_SYMBOL];
    touch->units = (clf_range){(size_t)unit->low, (size_t)unit->high + 1};
    touch->span = touch->hull = span_of(bounds);
    touch->is_opaque = clf_form_is_opaque(solver, &offset) || clf_form_is_opaque(solver, size);
    if (!is_array || !clf_bounds_cover(near, bounds))
        return;
    find_strides(solver, &offset, touch);
    find_slope(run, &offset, bytes, touch);
    find_pitch(solver, &offset, bytes, touch);
}

static clf_merging find_merging(const clf_interpreter *run, const clf_instruction *instruction,
                                const clf_form *size) {
    uint64_t bytes = (uint64_t)size->constant;
    if (size->count || !bytes || bytes > 8 || bytes & (bytes - 1))
        return (clf_merging){0};
    /* OpenCL requires an atomic to be aligned. */
    if (instruction->opcode == CLF_OP_ATOMIC && instruction->number != CLF_ATOMIC_OTHER)
        return (clf_merging){(clf_atomic)instruction->number, .bytes = (unsigned)bytes};
    const clf_form *offset = &run->values[instruction->a].form;
    int64_t constant;
    if (instruction->opcode != CLF_OP_STORE || instruction->c == CLF_NO_VALUE ||
        run->slice->instructions[instruction->c].width != 8 * bytes ||
        (clf_form_stride(offset) | (uint64_t)offset->constant) % bytes ||
        !clf_is_constant(run, &run->values[instruction->c].form, &constant))
        return (clf_merging){0};
    return (clf_merging){.bytes = (unsigned)bytes,
                         .constant = (uint64_t)constant & UINT64_MAX >> (64 - 8 * bytes)};
}

static void add_local_touch(clf_interpreter *run, const clf_object *object,
                            const clf_touch *touch) {
    clf_local_use *use = &run->footprint->local;
    uint64_t size = object->bytes, bit = (uint64_t)1 << (object - run->slice->objects);
    if (object->kind == CLF_OBJECT_LOCAL_PARAMETER)
        size = object->parameter < run->call->argument_count
                   ? run->call->arguments[object->parameter].bytes
                   : 0;
    int64_t bytes = (int64_t)clf_min(size, CLF_FAR);
    int64_t overrun = clf_most(clf_most(-touch->hull.begin, touch->hull.end - bytes), 0);
    if (touch->is_opaque && overrun > UNBOUNDED_LOCAL)
        return;
    use->possible_overrun = clf_max(use->possible_overrun, (uint64_t)overrun);
    use->maybe_overrun_set |= overrun ? bit : 0;
    if (!touch->is_certain)
        return;
    use->sure.overrun = clf_max(use->sure.overrun, (uint64_t)overrun);
    use->sure.spanned_set |= clf_byte_span_size(touch->hull) > bytes / 2 ? bit : 0;
    use->sure.does_harm |= overrun > (touch->writes ? 0 : bytes);
}

static void add_touch(clf_interpreter *run, const clf_object *object, const clf_touch *touch) {
    clf_footprint *footprint = run->footprint;
    if (object->kind != CLF_OBJECT_ARRAY) {
        add_local_touch(run, object, touch);
        return;
    }
    clf_touch *list =
        grow(run, footprint->touches, footprint->touch_count, &run->touch_capacity, sizeof *list);
    if (!list)
        return;
    footprint->touches = list;
    list[footprint->touch_count] = *touch;
    list[footprint->touch_count++].parameter = object->parameter;
}

/* For an access of a fixed size to one object. Returns false if it need not be recorded. */
static bool follow_exactly(clf_interpreter *run, const clf_instruction *instruction,
                           const clf_store *access, clf_touch *touch) {
    bool is_store = instruction->opcode == CLF_OP_STORE && access->object & run->arrays;
    if (instruction->opcode == CLF_OP_LOAD && find_stores(run, access, false) & run->path.stored)
        return false;
    if (is_store)
        remember_store(run, access);
    clf_lattice lattice;
    if (instruction->opcode == CLF_OP_MAY_STORE || !clf_lattice_of(run, &access->offset, &lattice))
        return true;
    touch->is_certain = lattice.bounds.least == touch->hull.begin &&
                        lattice.bounds.most + access->bytes == touch->hull.end;
    if (is_store)
        record_sure(run, access, &lattice);
    return true;
}

static void add_touches(clf_interpreter *run, uint64_t objects, const clf_touch *touch) {
    for (objects &= CLF_POINTS_NOWHERE - 1; objects; objects &= objects - 1)
        add_touch(run, object_of(run, objects), touch);
}

/* Records each side of a wrapping address apart, since their hull would be the whole array. */
static void add_both_sides(clf_interpreter *run, const clf_wrapping *wrapping, uint64_t objects,
                           const clf_form *size, const clf_touch *kind) {
    for (unsigned side = 0; side < 2; side++) {
        const clf_fact *facts = run->path.facts;
        clf_form below, above;
        clf_touch touch = *kind;
        if ((clf_form_shift(&wrapping->remainders[side], 1 - wrapping->divisor, &below) &&
             !clf_learn(&run->solver, &facts, &below)) ||
            (clf_form_scale(&wrapping->remainders[side], -1, &above) &&
             !clf_learn(&run->solver, &facts, &above)))
            continue;
        clf_solver_focus(&run->solver, facts);
        locate(run, &wrapping->forms[side], size, size->constant, true, &touch);
        add_touches(run, objects, &touch);
    }
    clf_solver_focus(&run->solver, run->path.facts);
}

void clf_record_access(clf_interpreter *run, const clf_instruction *instruction) {
    uint64_t objects = run->values[instruction->a].objects;
    if (run->guessing)
        return;
    if (objects & CLF_POINTS_ANYWHERE)
        run->footprint->obstacle = "it uses a pointer whose array can't be told";
    clf_form offset, size;
    clf_read_number(run, instruction->a, true, &offset);
    if (!clf_read_number(run, instruction->b, false, &size))
        size = clf_some_number(run, (clf_bounds){0, INT64_MAX}, 64, true);
    size = clf_form_fold(&run->solver, &size);
    clf_wide bytes = clf_wide_min(clf_tight_most(&run->solver, &size), (clf_wide)2 * CLF_FAR);
    if (bytes <= 0 || !(objects & (CLF_POINTS_NOWHERE - 1)))
        return;
    clf_touch touch = {
        .reads = instruction->opcode == CLF_OP_LOAD || instruction->opcode == CLF_OP_ATOMIC,
        .writes = instruction->opcode != CLF_OP_LOAD,
        .merging = find_merging(run, instruction, &size),
    };
    clf_wrapping wrapping;
    if (!size.count && bytes <= CLF_FAR && !(objects & ~run->arrays) &&
        clf_find_wrapping(&run->solver, &offset, &wrapping)) {
        add_both_sides(run, &wrapping, objects, &size, &touch);
        return;
    }
    locate(run, &offset, &size, (int64_t)bytes, objects & run->arrays, &touch);
    if (bytes > CLF_FAR)
        touch.span.end = touch.hull.end = CLF_FAR;
    if (!(objects & (objects - 1)) && !size.count && bytes <= CLF_FAR &&
        !follow_exactly(run, instruction, &(clf_store){objects, (uint64_t)bytes, offset}, &touch))
        return;
    add_touches(run, objects, &touch);
}
