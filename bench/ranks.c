/* Heat diffusion on the ranks that mpirun starts: ranks KERNEL HEIGHT WIDTH STEPS RUNS
 *
 * Three ways take turns: the first rank alone, each rank apart on a plate of one share's size, and
 * all together. Each run gives a line with their seconds a step, by the slowest rank, and then the
 * ranks' mean seconds in halos, jobs and agreement when together. The first line, after an untimed
 * run, and the last two lines check the results. */
#include <clfleet/mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MEASURES 3

typedef struct {
    clf_mpi *part;
    clf_array *arrays[2];
    clf_mpi_launch *steps[2];
} plate;

static plate make_plate(MPI_Comm comm, const char *path, size_t height, size_t width,
                        clf_error **error) {
    plate made = {.part = clf_mpi_open(comm, "cpu", error)};
    clf_kernel *kernel = clf_kernel_from_file(clf_mpi_fleet(made.part), path, NULL, NULL, error);
    for (int i = 0; i < 2; i++)
        made.arrays[i] = clf_mpi_array(made.part, CLF_F32, 2, (size_t[]){height, width}, error);
    clf_interval rows = clf_mpi_rows(made.part, height);
    float *own = clf_array_write(made.arrays[0], error);
    for (size_t i = 0, at = rows.first * width; own && i < rows.count * width; i++, at++)
        own[i] = (float)(1 + at * at % 1009);
    for (int i = 0; i < 2; i++) {
        clf_launch *launch = clf_launch_new(kernel, 2, (size_t[]){width, height}, error);
        clf_launch_in(launch, "now", made.arrays[i]);
        clf_launch_out(launch, "next", made.arrays[!i]);
        made.steps[i] = clf_mpi_prepare(made.part, launch, error);
        clf_launch_release(launch);
    }
    clf_kernel_release(kernel);
    return made;
}

/* Ranks that spun here would slow the one that is working alone. */
static void meet(void) {
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int is_over = 0; MPI_Test(&request, &is_over, MPI_STATUS_IGNORE), !is_over;)
        usleep(1000);
}

static double time_steps(const plate *own, size_t count, clf_error **error) {
    double began = MPI_Wtime();
    for (size_t i = 0; own->part && i < count && clf_mpi_run(own->steps[i % 2], error); i++)
        continue;
    double seconds = MPI_Wtime() - began;
    meet();
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

static void add_usage(const plate *own, double sign, double *seconds) {
    for (unsigned i = 0; i < 2 * MEASURES; i++)
        seconds[i / 2] += sign * clf_mpi_usage(own->steps[i % 2], CLF_MPI_HALO_SECONDS + i / 2);
}

static void check(const plate *own, bool prints, clf_error **error) {
    clf_launch *launch = clf_summarize(own->arrays[0], CLF_STAT_MEAN | CLF_STAT_STD, 0, error);
    clf_mpi_launch *prepared = clf_mpi_prepare(own->part, launch, error);
    clf_summary *summary = clf_mpi_run(prepared, error) ? clf_mpi_summary(prepared, error) : NULL;
    double mean, deviation;
    if (prints && clf_summary_get(summary, CLF_STAT_MEAN, CLF_F64, &mean, error) &&
        clf_summary_get(summary, CLF_STAT_STD, CLF_F64, &deviation, error))
        printf("%.17g %.17g\n", mean, deviation);
    clf_summary_release(summary);
    clf_mpi_launch_release(prepared);
    clf_launch_release(launch);
}

static void end_plate(plate *own) {
    for (int i = 0; i < 2; i++) {
        clf_mpi_launch_release(own->steps[i]);
        clf_array_release(own->arrays[i]);
    }
    clf_mpi_release(own->part);
}

int main(int argc, char **argv) {
    if (argc != 6)
        return 2;
    size_t height = strtoul(argv[2], NULL, 10), width = strtoul(argv[3], NULL, 10);
    size_t steps = strtoul(argv[4], NULL, 10), runs = strtoul(argv[5], NULL, 10);
    int rank, ranks;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    clf_error *error = NULL;
    plate together = make_plate(MPI_COMM_WORLD, argv[1], height, width, &error);
    plate apart = make_plate(MPI_COMM_SELF, argv[1], height / (size_t)ranks, width, &error);
    plate alone = rank ? (plate){0} : make_plate(MPI_COMM_SELF, argv[1], height, width, &error);
    for (size_t run = 0; run <= runs && clf_mpi_agree(together.part, &error); run++) {
        double seconds[3 + MEASURES] = {0};
        seconds[0] = time_steps(&alone, steps, &error);
        seconds[1] = time_steps(&apart, steps, &error);
        add_usage(&together, -1, seconds + 3);
        seconds[2] = time_steps(&together, steps, &error);
        add_usage(&together, 1, seconds + 3);
        MPI_Allreduce(MPI_IN_PLACE, seconds, 3 + MEASURES, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        if (!run)
            check(&together, !rank, &error);
        for (int i = 0; run && !rank && i < 3 + MEASURES; i++)
            printf("%g%c", seconds[i] / (double)steps / ranks, i < 2 + MEASURES ? ' ' : '\n');
    }
    if (!rank)
        check(&alone, true, &error);
    check(&together, !rank, &error);
    end_plate(&alone);
    end_plate(&apart);
    end_plate(&together);
    int status = error != NULL;
    if (error)
        fprintf(stderr, "%s%s\n", clf_error_log(error), clf_error_message(error));
    clf_error_release(error);
    MPI_Finalize();
    return status;
}
