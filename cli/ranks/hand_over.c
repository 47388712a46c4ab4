/* Under mpirun, the plain command hands over to the one beside it that has MPI. */
#include "ranks/ranks.h"

#include <unistd.h>

bool ranks_join(char **argv, GError **error) {
    if (ranks_launched() < 2)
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
