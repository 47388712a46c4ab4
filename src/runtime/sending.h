/* A feeder's enqueueing of express jobs.
 *
 * A ticket is closed once its downloads are enqueued, and there is an event to say that it is over.
 * On NVIDIA's driver each of those makes a channel wait until it is idle, and so lets only eight
 * kernels overlap. There they are put off until the kernel should be near its end, and one marker
 * closes all that a lane has. Elsewhere each command has its event, and closing is at once. */
#ifndef CLF_RUNTIME_SENDING_H
#define CLF_RUNTIME_SENDING_H

#include "runtime/feeder.h"

/* Sends some of the tickets that wait, and returns how many it dealt with. */
unsigned clf_send(clf_feeder *feeder);

/* Closes the lanes that are due. `sent` is what the last call of that returned. */
void clf_close_lanes(clf_feeder *feeder, unsigned sent);
void clf_close_lane(clf_feeder *feeder, clf_express_lane *lane);

#endif
