/* When a job goes to devices that are not the best known, in order to time them. An exploration run
 * times a device that has not had the job to itself. A retry times a known loser again, in case
 * things have changed. */
#ifndef CLF_PLAN_EXPLORATION_H
#define CLF_PLAN_EXPLORATION_H

#include "plan/participant.h"

/* Drivers count a GPU's units each in their own way, so a guess at its speed can be far out, and it
 * is measured in the end however slow it seems. */
bool clf_is_unmeasured_gpu(const clf_participant *participant);

/* Whether a device is to have this job alone. `guess` is the seconds that its nominal speed
 * suggests, and `winner` has the times of the best device set. */
bool clf_exploration_is_due(const clf_participant *participant, double guess, clf_estimate winner);

/* Likewise for a job on resident arrays, which take `moving` seconds to move. `fastest` has the
 * times of the fastest device. */
bool clf_resident_exploration_is_due(const clf_participant *participant, double moving,
                                     clf_estimate fastest);

/* Whether a device set with the times `loser` is to have this job. The best set takes `best`
 * seconds. */
bool clf_retry_is_due(clf_estimate loser, double best);

/* Whether the jobs since a device last ran, of `best` seconds each, have paid for moving resident
 * arrays to it and back. */
bool clf_resident_retry_is_affordable(clf_estimate loser, double best, double moving);

#endif
