/* What to tell someone whose result is of a type that the output's format can't hold. */
#ifndef CLI_FILTER_ADVICE_H
#define CLI_FILTER_ADVICE_H

#include "filter/pass.h"

/* Sets an error that gives the options which would make a visible picture. To know the range of the
 * result, this runs the steps. */
void advise_on_type(const filter_files *files, const filter_request *request,
                    const image_layout *result, GError **error);

#endif
