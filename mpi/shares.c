/* Each rank's speed, and the rows that follow from it. */
#include "errors.h"
#include "part.h"

#include <math.h>

size_t clf_mpi_cut(long double part, size_t count, size_t grain) {
    size_t cut = (size_t)(part * count / grain + 0.5L) * grain;
    return part < 1 && cut < count ? cut : count;
}

bool clf_mpi_speed(clf_mpi *part, double speed, clf_error **error) {
    CLF_MPI_NEED_ERROR(error);
    if (!clf_mpi_given(part, "part", error))
        return false;
    if (!(speed >= 0) || isinf(speed))
        clf_mpi_fail(error, CLF_ERROR_ARGUMENT, "a speed is finite and not negative, unlike %g",
                     speed);
    if (!clf_mpi_all_well(part->comm, error))
        return false;
    clf_mpi_gather(part, (clf_mpi_report){.speed = speed});
    long double total = 0, before = 0;
    for (int rank = 0; rank < part->ranks; rank++)
        total += part->reports[rank].speed;
    if (!(total > 0))
        return clf_mpi_fail(error, CLF_ERROR_ARGUMENT, "every rank has a speed of 0");
    for (int rank = 0; rank < part->ranks; rank++) {
        before += part->reports[rank].speed;
        part->cuts[rank + 1] = (double)(before / total);
    }
    return true;
}

static uint64_t mark_of_devices(const clf_fleet *fleet) {
    uint64_t hash = 0;
    for (unsigned i = 0; i < clf_fleet_device_count(fleet); i++) {
        const clf_device *device = clf_fleet_device(fleet, i);
        unsigned units = clf_device_compute_units(device);
        if (clf_device_selected(device))
            hash = clf_mpi_hash_text(clf_mpi_hash(hash, &units, sizeof units),
                                     clf_device_name(device));
    }
    return hash;
}

/* The work is not known yet, so a device counts as the geometric mean of its memory and its
 * arithmetic. One that fails counts as nothing, unless it is the only one. */
static double time_devices(clf_fleet *fleet, clf_error **error) {
    double speed = 0;
    clf_error *cause = NULL;
    for (unsigned i = 0; i < clf_fleet_device_count(fleet); i++) {
        double bytes, operations;
        if (clf_device_selected(clf_fleet_device(fleet, i)) &&
            clf_fleet_measure(fleet, i, CLF_MEASURE_MEMORY, &bytes, &cause) &&
            clf_fleet_measure(fleet, i, CLF_MEASURE_ARITHMETIC, &operations, &cause))
            speed += sqrt(bytes * operations);
    }
    if (speed > 0)
        clf_error_release(cause);
    else
        *error = cause;
    return speed;
}

/* Ranks with like devices get their mean, since the noise of a timing would unbalance them. */
bool clf_mpi_find_speeds(clf_mpi *part, int sharers, clf_error **error) {
    clf_mpi_report own = {.devices = mark_of_devices(part->fleet)};
    clf_mpi_gather(part, own);
    int alike = 0;
    for (int rank = 0; rank < part->ranks; rank++)
        alike += part->reports[rank].devices == own.devices;
    if (alike == part->ranks)
        return clf_mpi_speed(part, 1.0 / sharers, error);
    own.speed = time_devices(part->fleet, error);
    if (!clf_mpi_all_well(part->comm, error))
        return false;
    clf_mpi_gather(part, own);
    double total = 0;
    for (int rank = 0; rank < part->ranks; rank++)
        total += part->reports[rank].devices == own.devices ? part->reports[rank].speed : 0;
    return clf_mpi_speed(part, total / alike / sharers, error);
}

clf_interval clf_mpi_rows(const clf_mpi *part, size_t rows) {
    if (!part)
        return (clf_interval){0, 0};
    size_t first = clf_mpi_cut(part->cuts[part->rank], rows, 1);
    return (clf_interval){first, clf_mpi_cut(part->cuts[part->rank + 1], rows, 1) - first};
}

clf_array *clf_mpi_array(clf_mpi *part, clf_type type, unsigned axes, const size_t *shape,
                         clf_error **error) {
    if (!clf_mpi_given(part, "part", error))
        return NULL;
    return clf_array_spread(part->fleet, type, axes, shape,
                            clf_mpi_rows(part, shape && axes ? shape[0] : 0), error);
}
