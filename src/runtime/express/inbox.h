/* How tickets get from the threads that place jobs to a device's feeder. */
#ifndef CLF_RUNTIME_EXPRESS_INBOX_H
#define CLF_RUNTIME_EXPRESS_INBOX_H

#include "runtime/express/feeder.h"

/* Gives a ticket to its feeder, under the fleet's lock. This refuses a job that has failed, or that
 * waits for a job which the feeder does not have. It also refuses if any job has been rolled back
 * since this one was placed, as a job that it follows may then have run on another device. */
bool clf_feeder_accept(clf_ticket *ticket);

/* Moves the inbox's tickets to the end of the waiting list. */
void clf_feeder_take_in(clf_feeder *feeder);

#endif
