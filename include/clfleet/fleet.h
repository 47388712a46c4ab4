/* A fleet is the set of devices that share each job. Fleets have no state in common. */
#ifndef CLFLEET_FLEET_H
#define CLFLEET_FLEET_H

#include <clfleet/device.h>
#include <clfleet/error.h>

#include <stdio.h>

typedef struct clf_fleet clf_fleet;

/* The release of the library in use, such as "0.2.0". */
CLF_API const char *clf_version(void);

/* Opens the devices that `selector` names, on all platforms. It is a comma-separated list of
 *
 *   auto         each card and the CPU, through one driver each; no simulator or llvmpipe
 *   all          every device
 *   gpu          each GPU, through one driver
 *   cpu          every CPU device
 *   idle         each GPU that is under 20% busy, and not known to drive a display
 *   N            the device with index N
 *   pci:ADDRESS  the card at [DOMAIN:]BUS:DEVICE[.FUNCTION]
 *   name:TEXT    every device with TEXT in its name, in either case
 *
 * Entries add up, and one with "-" in front removes. NULL means the value of CLFLEET_DEVICES, or
 * "auto" if that is unset or empty. A device's context is made when it first has work. */
CLF_API clf_fleet *clf_fleet_open(const char *selector, clf_error **error);

/* The number of devices on the machine, selected or not. */
CLF_API unsigned clf_fleet_device_count(const clf_fleet *fleet);

/* The device with that index, or NULL past the last. Cards come first, by address, then CPUs. */
CLF_API const clf_device *clf_fleet_device(const clf_fleet *fleet, unsigned index);

/* Sets the most memory that the fleet allocates on each device; 0 restores the default, which is
 * seven eighths of the device's. Larger data streams through in tiles. Call it before the first
 * job: what is already allocated stays. */
CLF_API void clf_fleet_device_memory(clf_fleet *fleet, uint64_t bytes);

typedef enum {
    /* Speeds are learnt as jobs run, and stored for later programs. A device gets only work that it
     * can finish in time, and is not even started for a job that would end first. */
    CLF_SCHEDULE_ADAPTIVE = 0,
    /* Nothing is learnt. Every device gets a share by its stored speed if all have one, or else by
     * compute units times clock. */
    CLF_SCHEDULE_STATIC = 1,
} clf_schedule_policy;

/* Sets how jobs that are submitted from now on are shared out. The default is adaptive. */
CLF_API void clf_fleet_schedule(clf_fleet *fleet, clf_schedule_policy policy);

/* Later releases may add measures. */
typedef enum {
    CLF_MEASURE_UPLOAD = 0,     /* Bytes a second, from pinned host memory. */
    CLF_MEASURE_DOWNLOAD = 1,   /* Bytes a second, to it. */
    CLF_MEASURE_MEMORY = 2,     /* Bytes a second that a kernel reads and writes, in all. */
    CLF_MEASURE_ARITHMETIC = 3, /* Operations a second on f32, with a multiply-add as two. */
    CLF_MEASURE_LAUNCH = 4,     /* Seconds to launch an empty kernel and wait for it. */
    CLF_MEASURE_OVERLAP = 5,    /* How many small kernels run side by side, of 8 on 8 queues. */
} clf_measure;

/* Times the device with that index, which takes up to a second, and sets `*value`. The fleet should
 * have no job running. */
CLF_API bool clf_fleet_measure(clf_fleet *fleet, unsigned index, clf_measure measure, double *value,
                               clf_error **error);

/* Told of what is not an error but that a user should know, such as a device that has failed.
 * `message` is one line. It may be called on any thread, and must not call the fleet. */
typedef void clf_warning_callback(void *user, const char *message);

/* Sets the function that gets the fleet's warnings. With NULL, the default, they are dropped. */
CLF_API void clf_fleet_on_warning(clf_fleet *fleet, clf_warning_callback *callback, void *user);

/* Later releases may add levels. */
typedef enum {
    CLF_LOG_OFF = 0,
    CLF_LOG_INFO = 1,  /* Each job's devices and why, and what was built, moved or retried. */
    CLF_LOG_DEBUG = 2, /* Also what was known of each device, and every tile. */
} clf_log_level;

/* Given each line of the log, whose text may change between releases. It may be called on several
 * threads at once, and must not call the fleet. */
typedef void clf_log_callback(void *user, clf_log_level level, const char *line);

/* Sends the lines up to `level` to a function, or with NULL to none. Until this is called, they go
 * to standard error if CLFLEET_LOG is "info" or "debug". */
CLF_API void clf_fleet_on_log(clf_fleet *fleet, clf_log_level level, clf_log_callback *callback,
                              void *user);

/* Starts to record each upload, kernel and download, up to a million of them. This slows small
 * jobs. */
CLF_API void clf_fleet_start_trace(clf_fleet *fleet);

/* Waits for the jobs submitted so far, stops recording, and writes what was recorded as Chrome's
 * trace-event JSON, with a track for each device and queue. */
CLF_API bool clf_fleet_write_trace(clf_fleet *fleet, FILE *file, clf_error **error);

/* Waits until the fleet has no job or callback, and stores the speeds that it has learnt. A job can
 * end without a device that was called to it. If that is compiling, or a program is being built
 * in the background, this waits up to `seconds` more, so that the program is cached.
 *
 * Returns false if a driver is still busy. Closing the fleet would wait for it, so a program that
 * has nothing else to do can call _exit instead. */
CLF_API bool clf_fleet_finish(clf_fleet *fleet, double seconds);

/* The fleet closes once its arrays, kernels, launches and jobs are released too. The release that
 * closes it waits for every submitted job to end, and for any driver that is still busy. */
CLF_API void clf_fleet_release(clf_fleet *fleet);

#endif
