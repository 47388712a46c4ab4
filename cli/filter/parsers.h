/* The parsers of what follows a step's `=`, for the table in kinds.c. */
#ifndef CLI_FILTER_PARSERS_H
#define CLI_FILTER_PARSERS_H

#include "filter/step.h"

bool parse_sigmas(filter_step *step, const char *value, GError **error);
bool parse_window(filter_step *step, const char *value, GError **error);
bool parse_footprint(filter_step *step, const char *value, GError **error);
bool parse_sobel(filter_step *step, const char *value, GError **error);
bool parse_convolve(filter_step *step, const char *value, GError **error);
bool parse_gain(filter_step *step, const char *value, GError **error);
bool parse_gamma(filter_step *step, const char *value, GError **error);
bool parse_segment(filter_step *step, const char *value, GError **error);
bool parse_resize(filter_step *step, const char *value, GError **error);
bool parse_projection(filter_step *step, const char *value, GError **error);
bool parse_threshold(filter_step *step, const char *value, GError **error);

#endif
