/* What the performance model says of a time, from earlier jobs of the same kind. */
#ifndef CLF_PLAN_ESTIMATE_H
#define CLF_PLAN_ESTIMATE_H

/* A first run pays for work that drivers put off, so a time is believed only after this many. */
#define CLF_LEAST_RUNS 2

/* A device may have been slow only for a while, so a time is in doubt once this many jobs have
 * gone by without renewing it. */
#define CLF_STALE_JOBS 500

/* It is all zeros if nothing was timed. */
typedef struct {
    double seconds;      /* The median of the last few runs. */
    double latest;       /* The last run alone. */
    unsigned runs;       /* As `all_runs`, but 1 while the times are in doubt. */
    unsigned all_runs;   /* The runs that were timed. */
    unsigned jobs_since; /* The jobs of the kind since the last run. */
} clf_estimate;

#endif
