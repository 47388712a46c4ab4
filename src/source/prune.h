/* Taking a file's other kernels out. A driver would compile each of them, and the scan of the
 * source would count their words against the kernel that is wanted. */
#ifndef CLF_SOURCE_PRUNE_H
#define CLF_SOURCE_PRUNE_H

#include <clfleet/error.h>

/* Blanks each kernel that nothing else names, if its extent is sure. Lines and directives stay as
 * they were. */
bool clf_prune(char *text, const char *kernel, clf_error **error);

#endif
