/* What the environment says of the ranks. Open MPI gives their number under the first name, and
 * launchers that speak PMI, such as MPICH's, under the second. */
#include "ranks/ranks.h"

const rank_calls *ranks;

gint64 ranks_launched(void) {
    const char *size = g_getenv("OMPI_COMM_WORLD_SIZE");
    size = size ? size : g_getenv("PMI_SIZE");
    return size ? g_ascii_strtoll(size, NULL, 10) : 0;
}

bool ranks_enter(char **argv, GError **error) {
    const char *wish = g_getenv("CLFLEET_MPI");
    if (!wish || !*wish || g_str_equal(wish, "auto"))
        return ranks_join(argv, error);
    return g_str_equal(wish, "off") ||
           FAIL_USAGE(error, "CLFLEET_MPI takes auto or off, not '%s'", wish);
}
