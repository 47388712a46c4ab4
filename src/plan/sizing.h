/* How many steps a device's next tile has. */
#ifndef CLF_PLAN_SIZING_H
#define CLF_PLAN_SIZING_H

#include "plan/participant.h"

/* The longest that a tile should take. The first bounds what a failure loses, and how long a
 * cancellation waits. The second keeps a desktop usable. */
#define CLF_TILE_SECONDS 1.0
#define CLF_DISPLAY_SECONDS 0.02

/* Returns a multiple of the grain, or 0 if the others would end sooner without this device. `open`
 * is the number of consecutive steps that the tile can come from. */
size_t clf_tile_steps(const clf_schedule *schedule, unsigned device, size_t open, double now);

#endif
