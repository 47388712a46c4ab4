/* What the Python package can't do in Python. An interrupt may come between any two of its
 * statements, and must not part a job from the memory that it works in. And a warning may come
 * under one of the fleet's locks, where the garbage collector must not run.
 *
 * A terminal sends SIGINT to child processes too, and PoCL aborts if that kills its linker. So
 * whatever may start a thread or a compiler runs here with SIGINT blocked, which those inherit. */
#ifndef CLF_PYTHON_GLUE_H
#define CLF_PYTHON_GLUE_H

#include <clfleet/clfleet.h>

/* The handles that can outlive a call. */
typedef struct {
    clf_fleet *fleet;
    clf_kernel *kernel;
    clf_array *resident;
} glue_handles;

/* The handles that one call owns. It starts as zeros. */
typedef struct {
    clf_error *error; /* It comes first, so the two have one address. */
    glue_handles made;
    clf_array *arrays[CLF_MAX_ARRAYS];
    unsigned array_count;
    clf_chain *chain;
    clf_expression *expression;
    clf_launch *launch;
    struct glue_checker *checker;
    clf_job *job;
    clf_summary *summary;
    clf_table *table;
    char *explanation;
} glue_call;

/* Sets `made.fleet`, whose warnings are kept with those of all other fleets. */
void glue_open(glue_call *call, const char *selector);

/* Sets `made.resident`. */
void glue_resident(glue_call *call, clf_fleet *fleet, clf_type type, unsigned axes,
                   const size_t *shape);

/* Sets `made.kernel`, from a path or from source. */
void glue_load(glue_call *call, clf_fleet *fleet, bool is_path, const char *text, const char *name,
               const char *options);

/* Moves what the call has made to `handles`. */
void glue_hand_over(glue_call *call, glue_handles *handles);

/* It may be called again. */
void glue_release(glue_handles *handles);

/* Returns `array`, which the call owns from now on. */
clf_array *glue_own(glue_call *call, clf_array *array);

/* As clf_array_wrap, and then glue_own. */
clf_array *glue_wrap(glue_call *call, clf_fleet *fleet, void *data, clf_type type, unsigned axes,
                     const size_t *shape);

/* Adds the call's chain to its expression, as a filter of that node, and releases the chain. */
unsigned glue_filter(glue_call *call, unsigned node, clf_type type);

/* Submits the launch, unless that has been done, and waits for at most `seconds`. Returns whether
 * the job has ended or could not start; `error` then says if it failed. */
bool glue_run(glue_call *call, double seconds);

/* Likewise for a test of the launch's declarations, which runs on a thread of its own. */
bool glue_check(glue_call *call, double seconds);

/* Waits for at most `seconds`, and returns whether the call has no job or check under way. */
bool glue_wait(glue_call *call, double seconds);

/* Releases all. Nothing may be under way. It may be called again. Returns whether there are
 * warnings to take. */
bool glue_end(glue_call *call);

/* From now on nothing is released: for a forked child, which has none of the library's threads. */
void glue_forget(void);

/* Likewise for an exit with a kernel still running. The process then ends without the destructors
 * of C libraries, since those of a driver would wait for the kernel, or crash under it. */
void glue_leave_running(void);

#define GLUE_WARNING_BYTES 2048

/* Moves the oldest warning to `text`, or returns false if there is none. */
bool glue_take_warning(char text[GLUE_WARNING_BYTES]);

#endif
