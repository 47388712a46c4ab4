/* Which devices a job starts on: one alone, or several. Their separate times predict what several
 * should do together, but devices get in each other's way, so what counts is how long each device
 * set has really taken. A participant that is chosen is called, and the others stay in reserve. */
#ifndef CLF_PLAN_DEVICE_SET_H
#define CLF_PLAN_DEVICE_SET_H

#include "plan/participant.h"

/* A job is never overdue before so many seconds, since its first tiles say little of the rest. */
#define CLF_LEAST_PATIENCE 5e-3

/* What sharing adds to a job: waking more workers, and waiting for the last of them. */
#define CLF_SHARING_SECONDS 200e-6

/* The eligible participant with the shortest measured time, or NULL if none has been timed. */
const clf_participant *clf_device_set_fastest(const clf_schedule *schedule);

/* Sets the `seconds` of each participant's prospects, and chooses at most `most` participants that
 * promise to do best together. Returns the time that they promise, or 0 if nothing is known. At
 * least one must be eligible. */
double clf_device_set_propose(clf_schedule *schedule, size_t most);

/* Keeps the proposed set, whose earlier times are `together`, or else chooses one device alone. Now
 * and then that is a retry or an exploration run. Returns the time to expect, or 0 if nothing is
 * known. */
double clf_device_set_decide(clf_schedule *schedule, double promised, clf_estimate together);

/* Whether a device in reserve would be worth having, if it were ready, for a job that takes
 * `seconds` without it. */
bool clf_device_set_misses(const clf_participant *participant, double seconds);

#endif
