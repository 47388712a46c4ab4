#include "device/lead.h"

/* Lower is better. */
static int rank_of(const clf_device *device) {
    return !clf_identity_is_usable(&device->identity) ? 2 : device->identity.emulated;
}

clf_device *clf_lead_among(clf_device *devices, unsigned count) {
    clf_device *lead = NULL;
    for (clf_device *d = devices; d < devices + count; d++)
        if (d->selected && (!lead || rank_of(d) < rank_of(lead) ||
                            (rank_of(d) == rank_of(lead) &&
                             clf_traits_peak(&d->traits) > clf_traits_peak(&lead->traits))))
            lead = d;
    return lead;
}
