/* How tickets get from the threads that place jobs to a device's feeder. */
#ifndef CLF_RUNTIME_EXPRESS_INBOX_H
#define CLF_RUNTIME_EXPRESS_INBOX_H

#include "runtime/express/feeder.h"

/* Takes a ticket, unless its job has failed, or waits for one that the feeder does not have. Nor
 * does it if jobs have been rolled back since it was placed, as one that it follows may have run
 * elsewhere. The caller holds the fleet's lock. */
bool clf_feeder_accept(clf_ticket *ticket);

/* Moves the inbox to the end of those that wait. */
void clf_feeder_take_in(clf_feeder *feeder);

#endif
