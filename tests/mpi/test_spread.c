/* Launches on spread arrays give the bytes of one process, however many ranks there are. */
#include "twins.h"

/* Every index is clamped to what the declarations allow, so any halo and offset will do. */
static const char mixer[] =
    "kernel void mix_rows(global const uint *src, global const uint *table, global uint *dst,\n"
    "                     global uint *kept, global uint *counts, int height, int before,\n"
    "                     int after, int entries, int skip) {\n"
    "    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0);\n"
    "    if (y + skip >= height) return;\n"
    "    uint sum = get_group_id(1) + table[(y * 7 + x) % entries];\n"
    "    for (int row = max(y - before, 0); row <= min(y + after, height - 1); row++)\n"
    "        sum = sum * 31 + src[row * width + x];\n"
    "    if (sum % 5) dst[(y + skip) * width + x] = sum;\n"
    "    if (sum % 3) kept[y * width + x] += sum;\n"
    "    atomic_inc(counts + sum % 16);\n"
    "}\n";

typedef struct {
    size_t shape[2], items, before, after, entries, skip, tile;
    bool seeds;
} mixing;

static clf_launch *launch_mixer(const mixing *m, const twins *arrays, int side, clf_array *counts) {
    clf_kernel *kernel = clf_kernel_from_source(clf_mpi_fleet(part), mixer, NULL, NULL, NULL);
    clf_launch *launch = clf_launch_new(kernel, 2, (size_t[]){m->shape[1], m->items}, NULL);
    clf_kernel_release(kernel);
    clf_launch_local(launch, (size_t[]){8, 4});
    clf_launch_in(launch, "src", arrays[0].as[side]);
    clf_launch_in(launch, "table", arrays[1].as[side]);
    if (m->seeds)
        clf_launch_in(launch, "dst", arrays[0].as[side]);
    clf_launch_out(launch, "dst", arrays[2].as[side]);
    clf_launch_inout(launch, "kept", arrays[3].as[side]);
    (m->seeds ? clf_launch_inout : clf_launch_out)(launch, "counts", counts);
    clf_launch_sum(launch, "counts");
    const size_t numbers[] = {m->shape[0], m->before, m->after, m->entries, m->skip};
    const char *const names[] = {"height", "before", "after", "entries", "skip"};
    for (size_t i = 0; i < COUNT(names); i++)
        clf_launch_number(launch, names[i], (double)numbers[i]);
    clf_launch_tile(launch, side == SPREAD ? m->tile : 0);
    return launch;
}

/* Each array is spread by speeds of its own, at times, so that outputs have to travel too. */
static void a_kernel_with_every_kind_of_argument_matches_one_process(void **state) {
    for (uint64_t trial = 0; trial < 40; trial++) {
        uint64_t seed = trial;
        mixing m = {.shape = {pick(&seed, 1, 60), 8 * pick(&seed, 1, 3)}};
        m.items =
            4 * pick(&seed, trial % 8 ? m.shape[0] / 6 : 0, trial % 8 ? m.shape[0] / 4 + 2 : 0);
        m.before = pick(&seed, 0, 9), m.after = pick(&seed, 0, 9), m.entries = pick(&seed, 1, 30);
        m.skip = pick(&seed, 0, 2) % m.shape[0];
        m.tile = pick(&seed, 0, 1) * pick(&seed, 1, 9);
        m.seeds = pick(&seed, 0, 1);
        twins arrays[4];
        for (int i = 0; i < 4; i++) {
            if (!i || trial % 3 == 0)
                shuffle_speeds(&seed);
            arrays[i] =
                make_twins(&seed, CLF_U32, i == 1 ? 1 : 2, i == 1 ? &m.entries : m.shape, 1000);
        }
        uint32_t counts[2][16] = {{5, 6, 7}, {5, 6, 7}};
        clf_launch *launches[2];
        for (int side = 0; side < 2; side++) {
            clf_array *sums =
                clf_array_wrap(clf_mpi_fleet(part), counts[side], CLF_U32, 1, &(size_t){16}, NULL);
            launches[side] = launch_mixer(&m, arrays, side, sums);
            clf_array_release(sums);
        }
        run_both(launches[WHOLE], launches[SPREAD], 2);
        assert_memory_equal(counts[WHOLE], counts[SPREAD], sizeof counts[0]);
        for (int i = 0; i < 4; i++)
            end_twins(&arrays[i]);
    }
}

static const char shifter[] =
    "kernel void shift(global const uint *src, global uint *dst, int scatters) {\n"
    "    int x = get_global_id(0), y = get_global_id(1);\n"
    "    int width = get_global_size(0);\n"
    "    uint moved = scatters ? src[0] / 1000 : 0;\n"
    "    dst[y * width + x + moved] = src[max(y - 1, 0) * width + x] + y;\n"
    "}\n";

static clf_launch *launch_shifter(const size_t *plane, clf_array *src, clf_array *dst,
                                  bool splits) {
    clf_kernel *kernel = clf_kernel_from_source(clf_mpi_fleet(part), shifter, NULL, NULL, NULL);
    clf_launch *launch = clf_launch_new(kernel, 2, (size_t[]){plane[1], plane[0]}, NULL);
    clf_kernel_release(kernel);
    clf_launch_local(launch, (size_t[]){8, 1});
    clf_launch_in(launch, "src", src);
    clf_launch_out(launch, "dst", dst);
    clf_launch_number(launch, "scatters", !splits);
    return launch;
}

static void a_kernel_that_runs_unsplit_or_on_each_plane_matches_too(void **state) {
    for (uint64_t trial = 0; trial < 12; trial++) {
        uint64_t seed = trial;
        unsigned stacks = trial % 2;
        size_t shape[] = {pick(&seed, 1, 7), pick(&seed, 1, 20), 32};
        shuffle_speeds(&seed);
        twins src = make_twins(&seed, CLF_U32, 2 + stacks, shape + !stacks, 1000);
        twins dst = make_twins(&seed, CLF_U32, 2 + stacks, shape + !stacks, 1000);
        clf_launch *launches[2];
        for (int side = 0; side < 2; side++) {
            launches[side] = launch_shifter(shape + 1, src.as[side], dst.as[side], stacks);
            clf_launch_per_plane(launches[side], stacks * shape[0]);
        }
        run_both(launches[WHOLE], launches[SPREAD], 1);
        end_twins(&src);
        end_twins(&dst);
    }
}

/* The first rank is later each time, until the second has had to wait for it. */
static bool halos_are_late;

/* Replaces MPI's own, through its profiling interface, so that a poll can find nothing done. */
int MPI_Testall(int count, MPI_Request array_of_requests[], int *flag,
                MPI_Status array_of_statuses[]) {
    *flag = 0;
    return halos_are_late ? MPI_SUCCESS
                          : PMPI_Testall(count, array_of_requests, flag, array_of_statuses);
}

static void run_with_late_halos(clf_mpi_launch *launch) {
    halos_are_late = true;
    run_together(launch);
    halos_are_late = false;
}

static void the_middle_of_a_share_runs_while_a_late_halo_is_awaited(void **state) {
    uint64_t seed = 1;
    const size_t shape[] = {10 * (size_t)ranks, 32};
    assert_true(clf_mpi_speed(part, 1, NULL));
    twins src = make_twins(&seed, CLF_U32, 2, shape, 1000);
    twins dst = make_twins(&seed, CLF_U32, 2, shape, 1000);
    clf_launch *whole = launch_shifter(shape, src.as[WHOLE], dst.as[WHOLE], true);
    run_launch(clf_mpi_fleet(part), whole, CLF_USAGE_TILES);
    clf_mpi_launch *launch = prepare(launch_shifter(shape, src.as[SPREAD], dst.as[SPREAD], true));
    run_with_late_halos(launch);
    assert_true(rank != 1 || clf_mpi_usage(launch, CLF_MPI_EARLY_STEPS) == 9);
    assert_true(clf_mpi_usage(launch, CLF_MPI_STEPS) == 10);
    assert_true(clf_mpi_usage(launch, CLF_MPI_BYTES_SENT) == (rank < ranks - 1) * 32 * 4);
    clf_mpi_launch_release(launch);
    clf_launch_release(whole);
    end_twins(&src);
    end_twins(&dst);
}

static void a_writer_gets_its_rows_in_order_though_a_halo_is_late(void **state) {
    uint64_t seed = 1;
    const size_t shape[] = {10 * (size_t)ranks, 32};
    assert_true(clf_mpi_speed(part, 1, NULL));
    twins src = make_twins(&seed, CLF_U32, 2, shape, 1000);
    tape tapes[2];
    clf_launch *launches[2];
    for (int side = 0; side < 2; side++) {
        tapes[side] = (tape){allocate(shape[0] * src.row_bytes), src.row_bytes,
                             .next_row = side == SPREAD ? src.rows.first : 0};
        clf_array *dst = clf_array_to_writer(clf_mpi_fleet(part), write_tape, &tapes[side], 1,
                                             CLF_U32, 2, shape, NULL);
        launches[side] = launch_shifter(shape, src.as[side], dst, true);
        clf_array_release(dst);
    }
    run_launch(clf_mpi_fleet(part), launches[WHOLE], CLF_USAGE_TILES);
    clf_mpi_launch *launch = prepare(launches[SPREAD]);
    run_with_late_halos(launch);
    size_t start = src.rows.first * src.row_bytes;
    assert_true(tapes[SPREAD].jumps == 0 && tapes[SPREAD].rows_moved == 10);
    assert_memory_equal(tapes[SPREAD].data + start, tapes[WHOLE].data + start, 10 * src.row_bytes);
    clf_mpi_launch_release(launch);
    clf_launch_release(launches[WHOLE]);
    free(tapes[WHOLE].data);
    free(tapes[SPREAD].data);
    end_twins(&src);
}

static bool has_a_gpu(void) {
    const clf_device *first = clf_fleet_device(clf_mpi_fleet(part), 0);
    return clf_device_type(first) == CLF_DEVICE_GPU;
}

/* An image, a stack and a volume. Each has two windows, and at times Otsu's threshold. */
static void filters_with_any_border_match_one_process(void **state) {
    for (uint64_t trial = 0; trial < 45; trial++) {
        uint64_t seed = trial;
        unsigned kind = (unsigned)trial % 3, axes = kind ? 3 : 2;
        size_t shape[] = {pick(&seed, 1, kind ? 12 : 70), kind ? 9 : 40, 11};
        const size_t sizes[][3] = {{9, 3}, {1, 3, 3}, {3, 3, 3}};
        clf_chain *chain = clf_chain_new(axes, (clf_border)(trial / 3 % 5), NULL);
        /* A GPU groups the terms of a box's sum in another way than a CPU. */
        (has_a_gpu() ? clf_chain_median : clf_chain_box)(chain, sizes[kind]);
        clf_chain_dilate(chain, sizes[kind]);
        if (!kind && trial % 2)
            clf_chain_otsu(chain);
        shuffle_speeds(&seed);
        twins src = make_twins(&seed, CLF_F32, axes, shape, 0);
        twins dst = make_twins(&seed, CLF_F32, axes, shape, 0);
        clf_launch *spread = clf_chain_launch(chain, src.as[SPREAD], dst.as[SPREAD], NULL);
        clf_launch_tile(spread, pick(&seed, 0, 5));
        run_both(clf_chain_launch(chain, src.as[WHOLE], dst.as[WHOLE], NULL), spread, 2);
        clf_chain_release(chain);
        end_twins(&src);
        end_twins(&dst);
    }
}

/* Integers that span this much take Otsu's method a round for the range, and three to count. */
static void otsu_in_many_rounds_matches_one_process(void **state) {
    uint64_t seed = 3;
    shuffle_speeds(&seed);
    twins src = make_twins(&seed, CLF_U32, 2, (size_t[]){50, 300}, 150000);
    twins dst = make_twins(&seed, CLF_U8, 2, (size_t[]){50, 300}, 9);
    run_both(clf_otsu(src.as[WHOLE], dst.as[WHOLE], NULL),
             clf_otsu(src.as[SPREAD], dst.as[SPREAD], NULL), 2);
    end_twins(&src);
    end_twins(&dst);
}

static void compare_summaries(const twins *src) {
    const unsigned all = 2 * CLF_STAT_STD - 1;
    clf_launch *whole = clf_summarize(src->as[WHOLE], all, CLF_SKIP_NAN, NULL);
    clf_job *job = clf_submit(whole, NULL);
    clf_mpi_launch *launch = prepare(clf_summarize(src->as[SPREAD], all, CLF_SKIP_NAN, NULL));
    run_together(launch);
    run_together(launch);
    clf_summary *found[] = {clf_job_summary(job, NULL), clf_mpi_summary(launch, NULL)};
    assert_true(found[WHOLE] && found[SPREAD]);
    for (unsigned which = 1; which < all; which *= 2) {
        double values[2] = {0};
        assert_int_equal(clf_summary_get(found[0], which, CLF_F64, &values[0], NULL),
                         clf_summary_get(found[1], which, CLF_F64, &values[1], NULL));
        assert_memory_equal(&values[0], &values[1], sizeof(double));
    }
    clf_summary_release(found[WHOLE]);
    clf_summary_release(found[SPREAD]);
    clf_mpi_launch_release(launch);
    clf_job_release(job);
    clf_launch_release(whole);
}

/* A sum of plain floats shows any change in the order of its terms. The products are exact, since
 * some drivers fuse them with the sum. */
static const char adder[] =
    "typedef float2 partial;\n"
    "partial identity(void) { return 0; }\n"
    "partial partial_of(element x, ulong i) { return (float2)(x, i % 3 ? x : 2 * x); }\n"
    "partial combine(partial a, partial b) { return a + b; }\n";

static void reductions_match_to_the_last_bit(void **state) {
    static const double edges[] = {-1e5, -1, -1e-3, 0, 1e-3, 1, 1e5};
    clf_fleet *fleet = clf_mpi_fleet(part);
    for (uint64_t trial = 0; trial < 16; trial++) {
        uint64_t seed = trial;
        size_t shape[] = {trial < 3 ? trial : pick(&seed, 1, 90), pick(&seed, 1, 3000)};
        shuffle_speeds(&seed);
        twins src = make_twins(&seed, CLF_F32, 2, shape, 0);
        compare_summaries(&src);
        clf_array *counts[2], *sums[2];
        for (int side = 0; side < 2; side++) {
            counts[side] = clf_array_resident(fleet, CLF_U64, 1, &(size_t){COUNT(edges) - 1}, NULL);
            sums[side] = clf_array_new(fleet, CLF_F32, 1, &(size_t){2}, NULL);
        }
        run_both(clf_histogram(src.as[WHOLE], counts[WHOLE], edges, NULL),
                 clf_histogram(src.as[SPREAD], counts[SPREAD], edges, NULL), 2);
        run_both(clf_reduce(src.as[WHOLE], sums[WHOLE], adder, NULL),
                 clf_reduce(src.as[SPREAD], sums[SPREAD], adder, NULL), 2);
        end_twins(&(twins){{counts[0], counts[1]}, {0, COUNT(edges) - 1}, sizeof(uint64_t)});
        end_twins(&(twins){{sums[0], sums[1]}, {0, 2}, sizeof(float)});
        end_twins(&src);
    }
}

static void rows_follow_the_speeds(void **state) {
    assert_true(clf_mpi_speed(part, 2 * rank + 1, NULL));
    clf_interval rows = clf_mpi_rows(part, 7 * (size_t)ranks * (size_t)ranks);
    assert_int_equal(rows.first, 7 * rank * rank);
    assert_int_equal(rows.count, 7 * (2 * rank + 1));
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_follow_the_speeds),
        cmocka_unit_test(a_kernel_with_every_kind_of_argument_matches_one_process),
        cmocka_unit_test(a_kernel_that_runs_unsplit_or_on_each_plane_matches_too),
        cmocka_unit_test(the_middle_of_a_share_runs_while_a_late_halo_is_awaited),
        cmocka_unit_test(a_writer_gets_its_rows_in_order_though_a_halo_is_late),
        cmocka_unit_test(filters_with_any_border_match_one_process),
        cmocka_unit_test(otsu_in_many_rounds_matches_one_process),
        cmocka_unit_test(reductions_match_to_the_last_bit),
    };
    return run_on_ranks(tests, COUNT(tests), argc, argv);
}
