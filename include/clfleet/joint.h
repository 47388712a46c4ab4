/* What it takes to run one launch in several processes. libclfleet-mpi is built on these calls, and
 * a program that uses it needs none of them. They are for other ways of moving data.
 *
 * Every process makes the same launch, and a joint of it. A run starts, and then has one round or
 * more. In a round each process submits some of the steps, once it has the data that they read.
 * Then all take their partials, each merges all of them, and all go on to the next round.
 *
 * A joint is for one thread at a time. During a run, no other job may use its arrays. */
#ifndef CLFLEET_JOINT_H
#define CLFLEET_JOINT_H

#include <clfleet/box.h>
#include <clfleet/reductions.h>

typedef struct clf_joint clf_joint;

/* Of rows, steps or bytes. */
typedef struct {
    size_t first, count;
} clf_interval;

/* A resident array of zeros, of which this process holds only `rows` of the first axis. Only they,
 * and what a joint brings in, take memory. The whole shape takes address space.
 *
 * Only a joint can run a launch on it. clf_array_read and clf_array_write return the first row that
 * is held. A view must lie within those rows, and is an ordinary array. */
CLF_API clf_array *clf_array_spread(clf_fleet *fleet, clf_type type, unsigned axes,
                                    const size_t *shape, clf_interval rows, clf_error **error);

/* Takes the launch as it now stands, which must be of `fleet`, and not a matrix product.
 *
 * An output must be spread, or a stream, whose writer gets the rows that this process makes. An
 * answer, which is a reduction's or one that a kernel sums, must be an ordinary array, and every
 * process gets all of it. An input that is not spread must be the same in all, so it is no view of
 * one that is. */
CLF_API clf_joint *clf_joint_new(clf_fleet *fleet, const clf_launch *launch, clf_error **error);

/* Begins a run, whatever became of the last. */
CLF_API bool clf_joint_start(clf_joint *joint, clf_error **error);

/* A hash of its axis, and its arrays' types, shapes and roles, which must be the same in all. */
CLF_API uint64_t clf_joint_mark(const clf_joint *joint);

/* Whether it has a stream, whose rows are in order only if a process submits one job a round. */
CLF_API bool clf_joint_has_stream(const clf_joint *joint);

/* The round's steps, of which there is at least one. They can be cut at multiples of the grain,
 * which may differ from one process to another. */
CLF_API size_t clf_joint_steps(const clf_joint *joint);
CLF_API size_t clf_joint_grain(const clf_joint *joint);

/* The launch's spread arrays are numbered from 0. This gives the size of one and what is held of
 * it, both in bytes, or returns false past the last. */
CLF_API bool clf_joint_array(const clf_joint *joint, unsigned array, size_t *bytes,
                             clf_interval *held);

#define CLF_MAX_INTERVALS 3

/* Fills `bytes` with what the steps read of that array, or write, in rising order. Returns how many
 * intervals that is. What they write is one at most, and no other steps write any of it. */
CLF_API unsigned clf_joint_reach(const clf_joint *joint, unsigned array, bool writes,
                                 clf_interval steps, clf_interval *bytes);

typedef void clf_box_visitor(void *user, const clf_byte_box *box);

/* Likewise, but exactly, where those intervals may take in gaps. It calls `visit` for each box of
 * such bytes that lie `within` an interval, in the same order in every process. A box has one level
 * at most. */
CLF_API bool clf_joint_visit(const clf_joint *joint, unsigned array, bool writes,
                             clf_interval steps, clf_interval within, clf_box_visitor *visit,
                             void *user, clf_error **error);

/* As clf_array_read or clf_array_write, for any bytes of that array. If they lie within it, `*data`
 * is set even on failure. */
CLF_API bool clf_joint_data(clf_joint *joint, unsigned array, bool writes, clf_interval bytes,
                            void **data, clf_error **error);

/* Likewise for a box, whose gaps are left alone. `*data` is its first byte. */
CLF_API bool clf_joint_box_data(clf_joint *joint, unsigned array, bool writes,
                                const clf_byte_box *box, void **data, clf_error **error);

/* Queues a job of these steps. Each step is for one job of one process. */
CLF_API clf_job *clf_joint_submit(clf_joint *joint, clf_interval steps, clf_error **error);

/* Waits for the round's jobs, and takes out what they and any merges have added up. `*bytes` is 0
 * if the round adds nothing up. The partial lasts until the next call of this, and is only for the
 * same release on the same kind of processor. */
CLF_API bool clf_joint_take(clf_joint *joint, const void **partial, size_t *bytes,
                            clf_error **error);

/* Adds a partial, which is aligned as by malloc. The order can't change the result. */
CLF_API bool clf_joint_merge(clf_joint *joint, const void *partial, size_t bytes,
                             clf_error **error);

/* Ends the round, and says whether there is another. If not, the answers have been written. */
CLF_API bool clf_joint_next(clf_joint *joint, bool *has_more, clf_error **error);

/* Ends a run that failed here or elsewhere, and marks its outputs as a failed job's are. */
CLF_API void clf_joint_fail(clf_joint *joint, clf_error *cause);

/* What the last run found, if the launch is from clf_summarize. */
CLF_API clf_summary *clf_joint_summary(const clf_joint *joint, clf_error **error);

/* Waits for its jobs. */
CLF_API void clf_joint_release(clf_joint *joint);

#endif
