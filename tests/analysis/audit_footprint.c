/* The audit of a footprint. */
#include "audit.h"

#include "operators.h"

#include <inttypes.h>

typedef struct {
    const sample *sample;
    const clf_footprint *footprint;
} claim;

static size_t unit_of(const claim *c, const byte_access *access) {
    clf_cut cut = c->footprint->cut;
    return position_of(&c->sample->launch, access->item, cut.axis) / cut.unit;
}

static bool is_within(clf_byte_span span, wide shift, int64_t offset) {
    return (span.begin <= -CLF_FAR || offset >= span.begin + shift) &&
           (span.end >= CLF_FAR || offset < span.end + shift);
}

static bool holds(const clf_touch *touch, size_t unit, const byte_access *access) {
    wide shift = (wide)unit * touch->slope;
    if (touch->parameter != FIRST_ARRAY + access->array || unit < touch->units.begin ||
        unit >= touch->units.end || !is_within(touch->hull, 0, access->offset) ||
        !is_within(touch->span, shift, access->offset))
        return false;
    if (!touch->pitch)
        return true;
    wide past = ((wide)access->offset - touch->phase - shift) % touch->pitch;
    return (past < 0 ? past + touch->pitch : past) < touch->run;
}

static bool is_covered(const void *user, const byte_access *access) {
    const claim *c = user;
    size_t unit = unit_of(c, access);
    bool needs_read = access->reads && !access->follows_write, needs_write = access->writes;
    for (size_t i = 0; i < c->footprint->touch_count && (needs_read || needs_write); i++) {
        const clf_touch *touch = &c->footprint->touches[i];
        if (holds(touch, unit, access)) {
            needs_read &= !touch->reads;
            needs_write &= !(touch->writes && is_true_of(touch->merging, access));
        }
    }
    return !needs_read && !needs_write;
}

static bool sure_writes_happen(const claim *c) {
    for (size_t i = 0; i < c->footprint->sure_count; i++) {
        const clf_sure_write *sure = &c->footprint->sure_writes[i];
        for (size_t n = 0; n < clf_box_size(&sure->box); n++) {
            size_t offset = nth_byte_of(&sure->box, n);
            if (!was_written(&c->sample->real.memory, sure->parameter - FIRST_ARRAY,
                             (int64_t)offset)) {
                print_error("Byte %zu of a%u is not written.\n", offset, sure->parameter);
                return false;
            }
        }
    }
    return true;
}

static bool certain_ends_are_touched(const claim *c) {
    const memory *real = &c->sample->real.memory;
    for (size_t i = 0; i < c->footprint->touch_count; i++) {
        const clf_touch *touch = &c->footprint->touches[i];
        int64_t ends[] = {touch->hull.begin, touch->hull.end - 1};
        for (unsigned end = 0; end < 2 && touch->is_certain; end++) {
            if (ends[end] <= -CLF_FAR || ends[end] >= CLF_FAR - 1 ||
                (touch->writes ? was_written : was_touched)(real, touch->parameter - FIRST_ARRAY,
                                                            ends[end]))
                continue;
            print_error("Byte %" PRId64 " of a%u is not touched.\n", ends[end], touch->parameter);
            return false;
        }
    }
    return true;
}

static bool rounds_are_bounded(const claim *c) {
    if (c->sample->real.rounds <= c->footprint->rounds)
        return true;
    print_error("A work-item runs more than %" PRIu64 " rounds, and the bound is %" PRIu64 ".\n",
                c->sample->real.rounds, c->footprint->rounds);
    return false;
}

void print_footprint(const clf_footprint *footprint) {
    print_error("Along dimension %u, in units of %zu:\n", footprint->cut.axis, footprint->cut.unit);
    for (size_t i = 0; i < footprint->touch_count; i++) {
        const clf_touch *t = &footprint->touches[i];
        print_error("a%u%s%s%s%s%s units [%zu, %zu) hull [%" PRId64 ", %" PRId64 ") span [%" PRId64
                    ", %" PRId64 ") slope %" PRId64 " pitch %" PRId64 " phase %" PRId64
                    " run %" PRId64 "\n",
                    t->parameter, t->reads ? " reads" : "", t->writes ? " writes" : "",
                    t->is_opaque ? " opaque" : "", t->is_certain ? " certain" : "",
                    t->merging.bytes ? " merged" : "", t->units.begin, t->units.end, t->hull.begin,
                    t->hull.end, t->span.begin, t->span.end, t->slope, t->pitch, t->phase, t->run);
    }
}

bool audit_footprint(const sample *s, const clf_footprint *footprint) {
    claim c = {s, footprint};
    return footprint->obstacle ||
           (allows_all_accesses(s, is_covered, &c) && sure_writes_happen(&c) &&
            certain_ends_are_touched(&c) && rounds_are_bounded(&c));
}

bool is_bounded(const clf_footprint *footprint, int64_t limit, bool only_writes) {
    for (size_t i = 0; i < footprint->touch_count; i++) {
        const clf_touch *touch = &footprint->touches[i];
        if ((touch->writes || !only_writes) &&
            (touch->hull.begin < -limit || touch->hull.end > limit))
            return false;
    }
    return !footprint->obstacle;
}

bool is_tight(const sample *s, const clf_footprint *footprint) {
    for (size_t i = 0; i < footprint->touch_count; i++) {
        const clf_touch *touch = &footprint->touches[i];
        extent real = s->real.memory.touched[touch->parameter - FIRST_ARRAY];
        if (touch->hull.begin < real.first || touch->hull.end - 1 > real.last)
            return false;
    }
    return !footprint->obstacle;
}
