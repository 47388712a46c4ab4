/* The file of a convolution's weights. */
#ifndef CLI_FILTER_WEIGHTS_H
#define CLI_FILTER_WEIGHTS_H

#include "filter/step.h"

/* Returns finite weights in C order, to be freed with g_free. The file has the last `*axes` of the
 * directions, and the others get a size of 1. */
double *read_weights(const char *path, double size[DIRECTIONS], unsigned *axes, GError **error);

/* Whether the file's name is that of a text file. */
bool weights_are_text(const char *path);

/* Reads such a file. One line has one axis, and more have two. */
double *read_text_weights(const char *path, size_t shape[2], unsigned *axes, GError **error);

#endif
