/* Two parts of one job, side by side: one diffuses heat, and the other blurs a picture. Run it from
 * the top of the project, and split it by sizes or by program:
 *
 *   mpirun -n 10 build/examples/parts
 *   mpirun -n 6 build/examples/parts heat : -n 4 build/examples/parts blur */
#include <clfleet/mpi.h>
#include <stdio.h>
#include <string.h>

#define SIDE ((size_t)512)
#define STEPS 100

/* A square of 100 on a ground of 0. Each rank fills in the rows that it holds. */
static clf_array *make_square(clf_mpi *part, clf_error **error) {
    clf_array *square = clf_mpi_array(part, CLF_F32, 2, (size_t[]){SIDE, SIDE}, error);
    clf_interval rows = clf_mpi_rows(part, SIDE);
    float *own = clf_array_write(square, error);
    for (size_t y = rows.first; own && y < rows.first + rows.count; y++)
        for (size_t x = 0; x < SIDE; x++)
            own[(y - rows.first) * SIDE + x] = (y + 8) / 16 == 16 && x / 16 == 16 ? 100 : 0;
    return square;
}

static clf_mpi_launch *prepare(clf_mpi *part, clf_launch *launch, clf_error **error) {
    clf_mpi_launch *prepared = clf_mpi_prepare(part, launch, error);
    clf_launch_release(launch);
    return prepared;
}

static void diffuse(clf_mpi *part, clf_array *const *plates, clf_error **error) {
    clf_kernel *kernel =
        clf_kernel_from_file(clf_mpi_fleet(part), "examples/heat.cl", NULL, NULL, error);
    clf_mpi_launch *steps[2];
    for (int i = 0; i < 2; i++) {
        clf_launch *launch = clf_launch_new(kernel, 2, (size_t[]){SIDE, SIDE}, error);
        clf_launch_in(launch, "now", plates[i]);
        clf_launch_out(launch, "next", plates[!i]);
        steps[i] = prepare(part, launch, error);
    }
    for (int i = 0; i < STEPS && clf_mpi_run(steps[i % 2], error); i++)
        continue;
    clf_mpi_launch_release(steps[0]);
    clf_mpi_launch_release(steps[1]);
    clf_kernel_release(kernel);
}

static void blur(clf_mpi *part, clf_array *src, clf_array *dst, clf_error **error) {
    clf_mpi_launch *launch =
        prepare(part, clf_gaussian(src, dst, (double[]){5, 5}, CLF_BORDER_REFLECT, error), error);
    clf_mpi_run(launch, error);
    clf_mpi_launch_release(launch);
}

static void report(clf_mpi *part, const char *name, const clf_array *result, clf_error **error) {
    clf_mpi_launch *launch =
        prepare(part, clf_summarize(result, CLF_STAT_SUM | CLF_STAT_MAX, 0, error), error);
    clf_summary *summary = clf_mpi_run(launch, error) ? clf_mpi_summary(launch, error) : NULL;
    int rank, ranks;
    MPI_Comm_rank(clf_mpi_comm(part), &rank);
    MPI_Comm_size(clf_mpi_comm(part), &ranks);
    double sum, peak;
    if (rank == 0 && clf_summary_get(summary, CLF_STAT_SUM, CLF_F64, &sum, error) &&
        clf_summary_get(summary, CLF_STAT_MAX, CLF_F64, &peak, error))
        printf("%s on %d ranks: sum %.17g, peak %.17g\n", name, ranks, sum, peak);
    clf_summary_release(summary);
    clf_mpi_launch_release(launch);
}

int main(int argc, char **argv) {
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
    clf_error *error = NULL;
    clf_mpi *part = argc > 1
                        ? clf_mpi_open_by_program(MPI_COMM_WORLD, NULL, &error)
                        : clf_mpi_open_by_sizes(MPI_COMM_WORLD, (int[]){6, 4}, 2, NULL, &error);
    if (part) {
        bool heats = argc > 1 ? strcmp(argv[1], "heat") == 0 : clf_mpi_index(part) == 0;
        clf_array *square = make_square(part, &error), *other = clf_array_like(square, &error);
        if (heats)
            diffuse(part, (clf_array *[]){square, other}, &error);
        else
            blur(part, square, other, &error);
        report(part, heats ? "heat" : "blur", heats ? square : other, &error);
        clf_array_release(other);
        clf_array_release(square);
    }
    int status = error != NULL;
    if (error)
        fprintf(stderr, "%s%s\n", clf_error_log(error), clf_error_message(error));
    clf_error_release(error);
    clf_mpi_release(part);
    MPI_Finalize();
    return status;
}
