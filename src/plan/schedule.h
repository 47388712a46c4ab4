/* Which device runs which steps of one job. The scheduler sees only numbers.
 *
 * Devices pull tiles, in order, as their lanes become free. A job on resident arrays is instead
 * divided into one share for each device, so that each works where its data is. */
#ifndef CLF_PLAN_SCHEDULE_H
#define CLF_PLAN_SCHEDULE_H

#include "plan/tiling.h"

/* One device's place in a job. */
typedef struct {
    clf_tiling tiling; /* With no lanes, the device sits the job out. */
    double speed;      /* Relative to the others. Shares follow it; 0 gets none. */
    clf_range share;   /* What is left of its share, in a divided job. */
    unsigned running;  /* Its tiles under way. */
    bool served;       /* It has had a tile. */
} clf_seat;

typedef struct {
    clf_seat *seats;
    unsigned seat_count;
    size_t steps, grain;
    size_t period;      /* If not 0, a tile lies within one period or is whole periods. */
    size_t fixed_steps; /* The caller's choice of tile, or 0. */
    bool divided;
    size_t next;      /* The first step not yet issued, unless divided. */
    size_t committed; /* The number of steps that are done for good. */
    size_t window;    /* If not 0, no tile starts this many steps past `committed`. */
} clf_schedule;

/* If there can be fewer tiles than seats, this leaves them to the fastest. The others then build
 * nothing. */
void clf_schedule_unseat_spares(clf_schedule *schedule);

/* Gives each seat a share, in order, in proportion to its speed. While steps last, every seat with
 * a speed gets some. */
void clf_schedule_divide(clf_schedule *schedule);

/* Issues the next tile for a device. It is empty if there is none for that device now. */
clf_range clf_schedule_claim(clf_schedule *schedule, unsigned device);

/* Frees the lane of a tile that the device has run. */
void clf_schedule_vacate(clf_schedule *schedule, unsigned device);

/* Whether the device may yet be issued a tile. */
bool clf_schedule_wants(const clf_schedule *schedule, unsigned device);

#endif
