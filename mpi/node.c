#include "node.h"

#include "deal.h"
#include "errors.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* PoCL starts a thread for each core of the machine, even if the rank is bound to one. The first
 * name is that of PoCL 4 and later. */
static void limit_threads(unsigned threads) {
    static const char *const names[] = {"POCL_CPU_MAX_CU_COUNT", "POCL_MAX_PTHREAD_COUNT"};
    if (threads >= sysconf(_SC_NPROCESSORS_ONLN) || getenv(names[0]) || getenv(names[1]))
        return;
    char value[16];
    snprintf(value, sizeof value, "%u", threads);
    setenv(names[0], value, false);
    setenv(names[1], value, false);
}

static bool is_card(const clf_device *device) {
    clf_device_kind kind = clf_device_type(device);
    return kind == CLF_DEVICE_GPU || kind == CLF_DEVICE_ACCELERATOR;
}

/* The slices of one card have one address, and each its own UUID. */
static uint64_t key_of(const clf_fleet *fleet, unsigned index) {
    const clf_device *device = clf_fleet_device(fleet, index);
    const char *id = *clf_device_uuid(device) ? clf_device_uuid(device) : clf_device_pci(device);
    if (*id)
        return clf_mpi_hash_text(0, id);
    uint64_t earlier = 0;
    for (unsigned i = 0; i < index; i++)
        earlier += !strcmp(clf_device_name(clf_fleet_device(fleet, i)), clf_device_name(device));
    return clf_mpi_hash_text(earlier, clf_device_name(device));
}

static void fill_hand(const clf_fleet *fleet, clf_mpi_hand *hand, clf_error **error) {
    for (unsigned i = 0; i < clf_fleet_device_count(fleet); i++) {
        const clf_device *device = clf_fleet_device(fleet, i);
        if (!clf_device_selected(device))
            continue;
        if (!is_card(device))
            hand->has_cpu = true;
        else if (hand->count < CLF_MPI_MAX_CARDS)
            hand->cards[hand->count++] = key_of(fleet, i);
        else
            clf_mpi_fail(error, CLF_ERROR_UNSUPPORTED, "a rank may select at most %d cards",
                         CLF_MPI_MAX_CARDS);
    }
}

/* Takes over the fleet of all that the selector names, and returns that of this rank's share. */
static clf_fleet *narrow(clf_fleet *fleet, const clf_mpi_hand *hand, clf_error **error) {
    if (!memchr(hand->taken, false, hand->count))
        return fleet;
    size_t room = clf_fleet_device_count(fleet) * sizeof ",4294967295", length = 0;
    char *list = clf_mpi_allocate(room, 1, error);
    for (unsigned i = 0, card = 0; list && i < clf_fleet_device_count(fleet); i++) {
        const clf_device *device = clf_fleet_device(fleet, i);
        if (clf_device_selected(device) && (!is_card(device) || hand->taken[card++]))
            length += (size_t)snprintf(list + length, room - length, "%s%u", length ? "," : "", i);
    }
    clf_fleet_release(fleet);
    fleet = list ? clf_fleet_open(list, error) : NULL;
    free(list);
    return fleet;
}

clf_fleet *clf_mpi_open_fleet(MPI_Comm comm, int part, const char *selector, int *sharers,
                              clf_error **error) {
    MPI_Comm node;
    int rank, ranks;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank);
    MPI_Comm_size(node, &ranks);
    cpu_set_t *cores = clf_mpi_allocate((size_t)ranks, sizeof *cores, error);
    clf_mpi_hand *hands = clf_mpi_allocate((size_t)ranks, sizeof *hands, error);
    clf_fleet *fleet = NULL;
    if (clf_mpi_all_well(comm, error) && cores && hands) {
        bool is_known = sched_getaffinity(0, sizeof *cores, &cores[rank]) == 0;
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, cores, sizeof *cores, MPI_BYTE, node);
        if (is_known)
            limit_threads(clf_mpi_share_of_cores(cores, ranks, rank));
        fleet = clf_fleet_open(selector, error);
        hands[rank].part = part;
        fill_hand(fleet, &hands[rank], error);
        if (clf_mpi_all_well(comm, error)) {
            MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, hands, sizeof *hands, MPI_BYTE, node);
            clf_mpi_deal(hands, ranks);
            *sharers = clf_mpi_sharers(hands, ranks, rank);
            fleet = narrow(fleet, &hands[rank], error);
            clf_mpi_all_well(comm, error);
        }
    }
    free(hands);
    free(cores);
    MPI_Comm_free(&node);
    if (!*error)
        return fleet;
    clf_fleet_release(fleet);
    return NULL;
}
