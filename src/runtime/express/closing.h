/* Closing a lane: enqueueing its tickets' downloads, and an event that says when they have ended.
 *
 * NVIDIA's queues share eight channels, and an event holds up its channel until that is idle, so
 * with an event for each kernel only eight overlap. There, a group of kernels is sent with no
 * event, and a marker on each lane then closes the group. Elsewhere each command has its own event,
 * and a lane is closed at once. */
#ifndef CLF_RUNTIME_EXPRESS_CLOSING_H
#define CLF_RUNTIME_EXPRESS_CLOSING_H

#include "runtime/express/feeder.h"

void clf_close_lane(clf_feeder *feeder, clf_express_lane *lane);

/* Closes the lanes that are due. `sent` is what clf_send has just returned. */
void clf_close_lanes(clf_feeder *feeder, unsigned sent);

#endif
