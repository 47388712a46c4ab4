/* Getting the slices of a kernel: from the cache, or else from clang and the slicer. */
#ifndef CLF_KERNEL_SLICES_H
#define CLF_KERNEL_SLICES_H

#include "analysis/slice.h"
#include "device/signature.h"
#include "runtime/fleet.h"

/* One for each way in which the fleet's selected devices would compile the source. */
typedef struct {
    unsigned count;
    clf_slice *slices[CLF_MAX_DEVICES];
    /* If there are none, this completes "it can't be analysed, since ...", and says what to install
     * if that would help. */
    char obstacle[512];
} clf_slices;

/* `source` is the user's text and options. A failure is only an obstacle. The slices' parameters
 * agree with the signature's, in number and in kind. */
void clf_slices_get(clf_fleet *fleet, const clf_program_source *source,
                    const clf_signature *signature, clf_slices *slices);
void clf_slices_clear(clf_slices *slices);

#endif
