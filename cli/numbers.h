/* Numbers as text, which is the same in any locale. */
#ifndef CLI_NUMBERS_H
#define CLI_NUMBERS_H

#include "failure.h"

/* These parse 1 to `most` numbers with commas between them, and return how many, or 0. Reals must
 * be finite, and sizes whole. */
unsigned parse_reals(const char *text, double *reals, unsigned most);
unsigned parse_sizes(const char *text, size_t *sizes, unsigned most);

/* If the text could be one number with a decimal comma, returns it with a point, to be freed with
 * g_free. Otherwise returns NULL. */
char *with_decimal_point(const char *text);

/* Fails if the text is such a number, and says how `name`, which takes only one, should get it. */
bool check_no_comma(const char *name, const char *text, GError **error);

typedef struct {
    char text[48];
} numeral;

/* With the fewest digits that read back as it, and never like an integer. */
numeral real_text(double value);

#endif
