/* clfleet runs one job on every OpenCL device of a machine at once.
 *
 * Each handle that a function returns is released once, with its clf_*_release function, in any
 * order: what is still needed lives on. Releasing NULL does nothing. Functions are thread-safe
 * unless they say otherwise. The library never exits or aborts, and prints only if CLFLEET_LOG
 * asks for a log.
 *
 * A setter is named for what it sets, as the command's option and Python's keyword are. A program
 * that is built against one release works with every later one. */
#ifndef CLFLEET_CLFLEET_H
#define CLFLEET_CLFLEET_H

#include <clfleet/array.h>
#include <clfleet/box.h>
#include <clfleet/chain.h>
#include <clfleet/device.h>
#include <clfleet/distance.h>
#include <clfleet/error.h>
#include <clfleet/expression.h>
#include <clfleet/filters.h>
#include <clfleet/fleet.h>
#include <clfleet/job.h>
#include <clfleet/joint.h>
#include <clfleet/kernel.h>
#include <clfleet/labels.h>
#include <clfleet/launch.h>
#include <clfleet/matmul.h>
#include <clfleet/measure.h>
#include <clfleet/reductions.h>
#include <clfleet/resample.h>
#include <clfleet/tune.h>
#include <clfleet/watershed.h>

#endif
