/* The footprints of random kernels, against every access that their work-items really make.
 *
 * Arguments: [COUNT [SEED]]. Kernel number n, from 0, has the seed SEED + n. */
#include "analysed.h"
#include "audit.h"
#include "library/support.h"

#define LAUNCHES 4 /* Of each kernel. */
#define VERDICTS 3 /* On each launch, with other arrays. */
#define MOST_PRINTED 5

static size_t kernel_count = 200, first_seed = 1;

/* The launches of which each thing was shown. */
typedef struct {
    size_t all, bounded, tight, sure, certain, strided, merged;
    verdict_tally verdicts;
} tally;

static void count_launch(tally *t, const sample *s, const clf_footprint *footprint) {
    bool certain = false, strided = false, merged = false;
    for (size_t i = 0; i < footprint->touch_count; i++) {
        const clf_touch *touch = &footprint->touches[i];
        certain |= touch->is_certain;
        strided |= touch->pitch != 0;
        merged |= touch->merging.bytes != 0;
    }
    t->all++;
    t->bounded += is_bounded(footprint, 1 << 20, false);
    t->tight += is_tight(s, footprint);
    t->sure += footprint->sure_count > 0;
    t->certain += certain;
    t->strided += strided;
    t->merged += merged;
}

/* Each dimension is cut into the smallest units, and into two larger sizes. */
static bool audit_launch(sample *s, const clf_call *call, tally *t) {
    bool is_sound = true;
    for (unsigned i = 0; i < 3 * call->dimensions && is_sound; i++) {
        unsigned axis = i / 3;
        size_t group = call->local[axis] ? call->local[axis] : 1;
        size_t most[] = {1, 5, call->global[axis] / group + 1};
        clf_cut cut = {axis, group * pick(&s->state, i % 3 ? 2 : 1, most[i % 3])};
        clf_footprint footprint;
        clf_footprint_find(call, cut, &footprint);
        is_sound = audit_footprint(s, &footprint);
        if (!is_sound)
            print_footprint(&footprint);
        if (i == 3 * (call->dimensions - 1))
            count_launch(t, s, &footprint);
        clf_footprint_clear(&footprint);
    }
    for (unsigned i = 0; i < VERDICTS && is_sound; i++)
        is_sound = audit_verdict(s, call, &t->verdicts);
    return is_sound;
}

static bool audit_kernel(clf_fleet *fleet, sample *s, tally *t) {
    analysed a;
    bool is_sound = slice_sample(fleet, s, &a);
    for (unsigned i = 0; i < LAUNCHES && is_sound && (i == 0 || next_launch(s)); i++) {
        describe_call(s, &a);
        is_sound = audit_launch(s, &a.call, t);
    }
    clf_slices_clear(&a.slices);
    return is_sound;
}

/* An analysis that gave up on everything would be sound too. */
static void assert_share(const char *what, size_t count, size_t all, size_t least_percent) {
    print_message("%s: %zu of %zu\n", what, count, all);
    if (kernel_count >= 200)
        assert_true(100 * count >= least_percent * all);
}

static void footprints_hold_what_random_kernels_really_do(void **state) {
    clf_fleet *fleet = open_fleet(NULL, false, "");
    tally t = {0};
    size_t failures = 0;
    for (size_t seed = first_seed; seed < first_seed + kernel_count; seed++) {
        sample *s = new_sample(seed);
        if (!audit_kernel(fleet, s, &t)) {
            if (failures++ < MOST_PRINTED)
                print_sample(s);
            print_error("Seed %zu fails.\n\n", seed);
        }
        free_sample(s);
    }
    clf_fleet_release(fleet);
    assert_share("Bounded", t.bounded, t.all, 70);
    assert_share("Tight", t.tight, t.all, 58);
    assert_share("With sure writes", t.sure, t.all, 80);
    assert_share("With certain ends", t.certain, t.all, 85);
    assert_share("With strides", t.strided, t.all, 15);
    assert_share("With writes that can be merged", t.merged, t.all, 15);
    assert_share("Split", t.verdicts.split, t.verdicts.all, 38);
    assert_share("Split, of those with no race", t.verdicts.split_without_race,
                 t.verdicts.without_race, 70);
    assert_share("With an output that is filled", t.verdicts.filled, t.verdicts.all, 40);
    if (failures)
        fail_msg("%zu of %zu kernels fail", failures, kernel_count);
}

int main(int argc, char **argv) {
    read_arguments(argc, argv, &kernel_count, &first_seed);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(footprints_hold_what_random_kernels_really_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
