/* Arrays are typed, have 1 to CLF_MAX_AXES axes, and are packed in C order.
 *
 * A host array receives each tile as it finishes, and devices keep none of it after a job.
 * A resident array stays on the devices between jobs. A stream is a host array whose rows come
 * from a reader, or go to a writer, so that it never has to be in memory whole. */
#ifndef CLFLEET_ARRAY_H
#define CLFLEET_ARRAY_H

#include <clfleet/fleet.h>

#define CLF_MAX_AXES 8

typedef struct clf_array clf_array;

typedef enum {
    CLF_U8 = 0,
    CLF_I8 = 1,
    CLF_U16 = 2,
    CLF_I16 = 3,
    CLF_U32 = 4,
    CLF_I32 = 5,
    CLF_U64 = 6,
    CLF_I64 = 7,
    CLF_F32 = 8,
    CLF_F64 = 9,
} clf_type;

/* The bytes in one element, or 0 if `type` is not a type. */
CLF_API size_t clf_type_size(clf_type type);

/* "u8", "f32" and so on, or NULL if `type` is not a type. */
CLF_API const char *clf_type_name(clf_type type);

/* Wraps `data` without copying it. The memory must be aligned for `type` and outlive the array,
 * and is the fleet's to use until the jobs that name it have ended. */
CLF_API clf_array *clf_array_wrap(clf_fleet *fleet, void *data, clf_type type, unsigned axes,
                                  const size_t *shape, clf_error **error);

/* A host array of zeros in the fleet's memory. If the fleet has a discrete GPU, the memory is
 * pinned and that GPU transfers it directly. Pinning is slow, and starts its driver, so reuse such
 * arrays. */
CLF_API clf_array *clf_array_new(clf_fleet *fleet, clf_type type, unsigned axes,
                                 const size_t *shape, clf_error **error);

/* A resident array of zeros. Each device keeps the slab that it works on, until the data is read.
 * A slab that does not fit its device stays in host memory and streams through. */
CLF_API clf_array *clf_array_resident(clf_fleet *fleet, clf_type type, unsigned axes,
                                      const size_t *shape, clf_error **error);

/* A new array of zeros with the type and shape of `array`. It is resident if that is, and pinned if
 * that came from clf_array_new. */
CLF_API clf_array *clf_array_like(const clf_array *array, clf_error **error);

/* The `count` entries along the first axis that start at `first`, as an array that shares their
 * data and is indexed from its own start. A stream has no views. */
CLF_API clf_array *clf_array_view(const clf_array *array, size_t first, size_t count,
                                  clf_error **error);

/* The same elements in another shape, as an array that shares their data. A stream has none. */
CLF_API clf_array *clf_array_reshape(const clf_array *array, unsigned axes, const size_t *shape,
                                     clf_error **error);

/* A stream's callbacks move `count` packed rows, starting at row `first`, and return false to fail
 * the job. Each runs on the fleet's threads, one call at a time, though a reader may run beside a
 * writer. They must not call the fleet.
 *
 * A writer gets every row once, in order. A reader is asked for each row that the job needs once,
 * in order, except under CLF_BORDER_WRAP: then `first` may jump ahead or back, a few times for each
 * plane. Each job, and each check, starts its streams again from row 0. */
typedef bool clf_reader(void *user, size_t first, size_t count, void *rows);
typedef bool clf_writer(void *user, size_t first, size_t count, const void *rows);

/* An array that jobs can only read. A row is its last `row_axes` axes: 1 for a grey image or a
 * stack of them, 2 with channels last. */
CLF_API clf_array *clf_array_from_reader(clf_fleet *fleet, clf_reader *reader, void *user,
                                         unsigned row_axes, clf_type type, unsigned axes,
                                         const size_t *shape, clf_error **error);

/* An array that jobs can only write. */
CLF_API clf_array *clf_array_to_writer(clf_fleet *fleet, clf_writer *writer, void *user,
                                       unsigned row_axes, clf_type type, unsigned axes,
                                       const size_t *shape, clf_error **error);

/* Waits for the jobs that write the array, and returns its data in host memory. If one of them
 * failed, this fails with the same cause. The pointer lives as long as the array; the data is
 * current until a job that writes it is submitted. */
CLF_API const void *clf_array_read(clf_array *array, clf_error **error);

/* Waits for the jobs that read or write the array, and returns its data in host memory, to be
 * changed before the next submission. This also clears the mark of a failed job. Data that a device
 * has lost fails it only if that has not been reported, so that the array can be filled again. */
CLF_API void *clf_array_write(clf_array *array, clf_error **error);

CLF_API void clf_array_release(clf_array *array);

#endif
