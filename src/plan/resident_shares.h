/* How a job's resident arrays are divided among devices. To change the devices is to move the data,
 * so a division is kept until the time lost by keeping it, the regret, would have paid for that. */
#ifndef CLF_PLAN_RESIDENT_SHARES_H
#define CLF_PLAN_RESIDENT_SHARES_H

#include "plan/participant.h"

/* On entry each participant's weight is its part of the arrays, or all are 0 if the arrays have no
 * place yet. Updates the weights and `regret`, and chooses the participants that have a weight, of
 * which there are at most `most`. Moving the arrays takes `moving` seconds. Returns the job's time
 * to expect, or 0 if nothing is known. */
double clf_resident_shares_choose(clf_schedule *schedule, size_t most, double moving,
                                  double *regret);

#endif
