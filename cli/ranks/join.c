/* The ranks, by way of libclfleet-mpi. Each program of the job is a part. */
#include "ranks/ranks.h"

#include <clfleet/mpi.h>

const rank_calls *ranks;

static struct {
    guint8 command[32]; /* A digest of the arguments. */
    bool has_begun, has_failed;
    int rank; /* In the part, or in the world if none opened. */
    clf_mpi *part;
    clf_mpi_launch *launch;
} self;

static clf_error *as_cause(const GError *error) {
    clf_error *cause = NULL;
    if (error)
        clf_error_raise(error->code == STATUS_USAGE ? CLF_ERROR_ARGUMENT : CLF_ERROR_FILE,
                        error->message, NULL, &cause);
    return cause;
}

static bool note(clf_error *cause, GError **error) {
    self.has_failed = cause != NULL;
    if (cause)
        adopt_failure(error, cause);
    return !self.has_failed;
}

static bool agree(GError **error) {
    if (self.has_failed)
        return false;
    clf_error *cause = as_cause(*error);
    clf_mpi_agree(self.part, &cause);
    return note(cause, error);
}

static void broadcast(void *data, int bytes) {
    MPI_Bcast(data, bytes, MPI_BYTE, 0, clf_mpi_comm(self.part));
}

/* MPI starts only now, since --help ends the process without leaving it. */
static bool begin(const char *devices, GError **error) {
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
    self.has_begun = true;
    clf_error *cause = as_cause(*error);
    self.part = clf_mpi_open_by_program(MPI_COMM_WORLD, devices, &cause);
    MPI_Comm_rank(self.part ? clf_mpi_comm(self.part) : MPI_COMM_WORLD, &self.rank);
    return note(cause, error);
}

static clf_fleet *open_fleet(const char *devices, GError **error) {
    if (!begin(devices, error))
        return NULL;
    guint8 first[sizeof self.command];
    memcpy(first, self.command, sizeof first);
    broadcast(first, sizeof first);
    if (memcmp(first, self.command, sizeof first) != 0)
        set_failure(error, STATUS_USAGE,
                    "ranks share one command, and these differ; set CLFLEET_MPI=off to have each "
                    "work alone");
    return agree(error) ? clf_mpi_fleet(self.part) : NULL;
}

static bool is_first(void) {
    return self.rank == 0;
}

static bool run(const clf_launch *launch, clf_error **cause) {
    clf_mpi_launch_release(self.launch);
    self.launch = clf_mpi_prepare(self.part, launch, cause);
    return clf_mpi_run(self.launch, cause);
}

static clf_summary *summary(clf_error **cause) {
    return clf_mpi_summary(self.launch, cause);
}

/* mpirun kills the rest once a rank has failed, so the message comes before any can end. */
static int leave(GError **error) {
    if (self.has_begun)
        agree(error);
    else
        begin(NULL, error);
    int status = !*error ? 0 : is_first() ? print_failure(*error) : (*error)->code;
    clf_mpi_launch_release(self.launch);
    clf_mpi_release(self.part);
    MPI_Finalize();
    return status;
}

bool ranks_enter(char **argv, G_GNUC_UNUSED GError **error) {
    static const rank_calls calls = {open_fleet, is_first, agree, broadcast, run, summary, leave};
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    while (*++argv)
        g_checksum_update(digest, (const guchar *)*argv, (gssize)strlen(*argv) + 1);
    g_checksum_get_digest(digest, self.command, &(gsize){sizeof self.command});
    ranks = &calls;
    return true;
}
