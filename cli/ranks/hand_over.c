/* Under mpirun, the plain command hands over to the one beside it that has MPI. */
#include "ranks/ranks.h"

#include <unistd.h>

const rank_calls *ranks;

/* Open MPI sets the first, and launchers that speak PMI, such as MPICH's, the second. */
static bool has_company(void) {
    const char *size = g_getenv("OMPI_COMM_WORLD_SIZE");
    size = size ? size : g_getenv("PMI_SIZE");
    return size && g_ascii_strtoll(size, NULL, 10) > 1;
}

bool ranks_enter(char **argv, GError **error) {
    const char *wish = g_getenv("CLFLEET_MPI");
    if (wish && *wish && !g_str_equal(wish, "off") && !g_str_equal(wish, "auto"))
        return FAIL_USAGE(error, "CLFLEET_MPI takes auto or off, not '%s'", wish);
    if (!g_strcmp0(wish, "off") || !has_company())
        return true;
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : argv[0]);
    g_autofree char *other = g_build_filename(folder, "clfleet-mpi", NULL);
    execv(other, argv);
    return FAIL(error,
                "cannot start '%s', which shares the work among ranks: %s; build clfleet with MPI, "
                "or set CLFLEET_MPI=off to have each rank work alone",
                other, g_strerror(errno));
}
