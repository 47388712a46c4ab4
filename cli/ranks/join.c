/* The ranks, by way of libclfleet-mpi. Each program of the job is a part. */
#include "ranks/ranks.h"

#include <clfleet/mpi.h>

#define PATIENCE_MICROSECONDS (10 * G_TIME_SPAN_SECOND)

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

static guint64 add_up(guint64 own) {
    MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_UINT64_T, MPI_SUM, clf_mpi_comm(self.part));
    return own;
}

static void *explain_wait(void *started) {
    if (!g_async_queue_timeout_pop(started, PATIENCE_MICROSECONDS))
        print_line("warning: ", "still waiting for the other ranks to start MPI; if they do not "
                                "all run clfleet, set CLFLEET_MPI=off");
    return NULL;
}

/* Nothing tells a rank that is slow to start from one that runs some other program. */
static void start_mpi(void) {
    g_autoptr(GAsyncQueue) started = g_async_queue_new();
    GThread *watcher = g_thread_new("clfleet-wait", explain_wait, started);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
    g_async_queue_push(started, started);
    g_thread_join(watcher);
    self.has_begun = true;
}

/* MPI starts only now, since --help ends the process without leaving it. Parts open together, so an
 * earlier error waits until it can be kept to its own. */
static bool begin(const char *devices, GError **error) {
    start_mpi();
    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size < ranks_launched())
        set_failure(error, STATUS_FAILED,
                    "the launcher started %" G_GINT64_FORMAT " ranks, and MPI sees %d: use the "
                    "mpirun of the MPI that clfleet was built with, or set CLFLEET_MPI=off",
                    ranks_launched(), size);
    clf_error *cause = NULL;
    self.part = clf_mpi_open_by_program(MPI_COMM_WORLD, devices, &cause);
    MPI_Comm_rank(self.part ? clf_mpi_comm(self.part) : MPI_COMM_WORLD, &self.rank);
    return note(cause, error) && agree(error);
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

static size_t rank_index(void) {
    return (size_t)self.rank;
}

static size_t rank_count(void) {
    int size;
    MPI_Comm_size(clf_mpi_comm(self.part), &size);
    return (size_t)size;
}

static bool run(const clf_launch *launch, clf_error **cause) {
    clf_mpi_launch_release(self.launch);
    self.launch = clf_mpi_prepare(self.part, launch, cause);
    if (clf_mpi_run(self.launch, cause))
        return true;
    if (!is_first()) { /* One copy of a build log is enough. */
        clf_error *logged = g_steal_pointer(cause);
        clf_error_raise(clf_error_code(logged), clf_error_message(logged), NULL, cause);
        clf_error_release(logged);
    }
    return false;
}

static clf_summary *summary(clf_error **cause) {
    return clf_mpi_summary(self.launch, cause);
}

static clf_table *table(clf_error **cause) {
    return clf_mpi_table(self.launch, cause);
}

/* mpirun kills the rest once a rank has failed, so the message comes before any can end. */
static int leave(GError **error) {
    if (self.has_begun)
        agree(error);
    else
        begin("all", error);
    int status = !*error ? 0 : is_first() ? print_failure(*error) : (*error)->code;
    clf_mpi_launch_release(self.launch);
    clf_mpi_release(self.part);
    MPI_Finalize();
    return status;
}

bool ranks_join(char **argv, G_GNUC_UNUSED GError **error) {
    static const rank_calls calls = {open_fleet, is_first, rank_index, rank_count, agree, broadcast,
                                     add_up,     run,      summary,    table,      leave};
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    while (*++argv)
        g_checksum_update(digest, (const guchar *)*argv, (gssize)strlen(*argv) + 1);
    g_checksum_get_digest(digest, self.command, &(gsize){sizeof self.command});
    ranks = &calls;
    return true;
}
