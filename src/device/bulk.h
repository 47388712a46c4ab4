/* Transfers to and from a slab. One thread stages far less than a card's link can carry, so a large
 * box goes in parts, each with a thread and a lane of its own. */
#ifndef CLF_DEVICE_BULK_H
#define CLF_DEVICE_BULK_H

#include "device/transfer.h"

/* As clf_upload_box or clf_download_box, and then clf_lane_finish. The caller has claimed the
 * lane's device. */
bool clf_transfer_in_bulk(clf_lane *lane, clf_host_span span, cl_mem buffer,
                          const clf_byte_box *place, bool uploads, clf_error **error);

#endif
