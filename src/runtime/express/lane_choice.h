/* Which of a feeder's lanes a ticket can go on, and beside what. */
#ifndef CLF_RUNTIME_EXPRESS_LANE_CHOICE_H
#define CLF_RUNTIME_EXPRESS_LANE_CHOICE_H

#include "runtime/express/feeder.h"

/* Returns NULL if the ticket has to wait. */
clf_express_lane *clf_choose_lane(clf_feeder *feeder, const clf_ticket *ticket);

/* Sets how many tickets a lane may have, now that its last ones took `seconds` each. */
void clf_lane_deepen(clf_express_lane *lane, double seconds);

/* Whether the device would gain nothing from another busy lane. */
bool clf_feeder_is_full(const clf_feeder *feeder);

/* Whether the driver can't run the ticket on `lane` beside what the other lanes have. */
bool clf_ticket_clashes(const clf_feeder *feeder, const clf_express_lane *lane,
                        const clf_ticket *ticket);

#endif
