/* The element types of what the steps give. */
#ifndef CLI_FILTER_TYPES_H
#define CLI_FILTER_TYPES_H

#include "filter/request.h"

/* The type in which a chain between these two does arithmetic. */
clf_type real_type(clf_type input, clf_type output);

/* The type that a chain holds its values in after these steps, of which none is a job of its own.
 */
clf_type type_after(const filter_request *steps, const image_layout *input, clf_type output);

/* A later job knows only its own input's type, `between`, but a gamma goes by the range of the
 * first job's. This gives the later steps that range. */
void keep_range(const filter_request *before, clf_type input, filter_request *after,
                clf_type between);

/* That of --type, or else the input's, unless a step gives values that it does not suit. */
clf_type output_type(const filter_request *request, const image_layout *input);

/* What a step that sees the whole image gives to a later one. */
clf_type segment_type(const filter_step *step, clf_type output);

#endif
