/* Whether a job runs its specialized programs, or the general ones that give the same bits.
 *
 * A specialized program has its sizes built in, and is faster, but each new size takes a build. A
 * general one takes sizes as data. So jobs run the general one until they have lost about as much
 * time as that build takes, which is never far worse than the best choice in hindsight. */
#ifndef CLF_PLAN_SPECIALIZATION_H
#define CLF_PLAN_SPECIALIZATION_H

#include "plan/traits.h"

/* Where a task's programs are, with the best first. */
typedef enum {
    CLF_IN_MEMORY,
    CLF_ON_DISK,
    CLF_UNCOMPILED,
} clf_availability;

typedef struct {
    clf_availability specialized, general;
    double loss;   /* The seconds that the job would lose by running the general programs. */
    double work;   /* Its elements. */
    uint32_t uses; /* The jobs of its kind that have had this choice, itself included. */
} clf_specialization_case;

typedef enum {
    CLF_RUN_SPECIALIZED,
    CLF_RUN_GENERAL,
    CLF_RUN_GENERAL_AND_BUILD, /* The specialized programs are built in the background. */
} clf_specialization;

clf_specialization clf_specialization_choose(clf_specialization_case job);

/* A guess at the seconds that a device's general programs take for so many taps: loads of one
 * element, each with an operation or two. */
double clf_general_seconds(const clf_traits *device, double taps);

#endif
