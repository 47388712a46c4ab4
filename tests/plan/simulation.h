/* The real scheduler, run on devices and a clock that are only numbers. */
#ifndef TESTS_PLAN_SIMULATION_H
#define TESTS_PLAN_SIMULATION_H

#include "plan/schedule.h"
#include "testing.h"

#define MAX_SIMULATED 64

/* The seconds that every tile costs beyond its steps. */
#define TILE_OVERHEAD 50e-6

typedef struct {
    double alone;   /* The seconds that the whole job's steps would take it. */
    unsigned lanes; /* If not 0, it has so many tiles under way, and runs them in order. */
    double start;
    double overhead; /* What each of its tiles costs beyond TILE_OVERHEAD. */
    bool in_reserve, is_known, displays, on_host;
    double slows_at, slows_by; /* From that time, if not 0, it is so many times slower. */
    double contended_by;       /* If not 0, it is so many times slower while a CPU has a tile. */

    /* Results. */
    size_t steps, tiles;
    size_t long_tiles;    /* Those that it spent more than a display allows on. */
    double longest;       /* The most time that it spent on one tile. */
    size_t largest, last; /* The steps in those of its tiles. */
    bool started;
} simulated_device;

/* Where the cost lies among the steps. */
typedef enum {
    EVEN,
    RISING,
    HUMP, /* Like the rows of a picture of the Mandelbrot set. */
    PROFILES
} cost_profile;

typedef struct {
    unsigned count;
    simulated_device devices[MAX_SIMULATED];
    cost_profile profile;
    size_t steps, least;
} simulation;

/* Returns the job's time. */
double simulate(simulation *s);

/* The time if all were busy from start to end, with no overhead. */
double ideal_seconds(const simulation *s);

/* A job of about a second in which the fastest device is `spread` times the slowest. The scheduler
 * is told that they are all alike. */
simulation random_simulation(uint64_t *seed, unsigned count, double spread, cost_profile profile);

#endif
