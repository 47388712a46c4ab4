/* Running a kernel of your own on every device: its range and its arguments.
 *
 * The kernel sees what it would on one device: every work-item function answers for the whole
 * range, and arrays are indexed from their start. What each tile touches is worked out from the
 * kernel's code, and the range is split only as far as that proves safe. Otherwise the kernel runs
 * on one device, with a warning that says why.
 *
 * A parameter is given by its name, or by its position from "0". A setter's first error sticks to
 * the launch, and comes from clf_submit. Setters are not thread-safe against other calls on the
 * same launch, and do not change jobs that have been submitted. */
#ifndef CLFLEET_LAUNCH_H
#define CLFLEET_LAUNCH_H

#include <clfleet/job.h>
#include <clfleet/kernel.h>

/* `global` has 1 to 3 sizes, with x first, as OpenCL takes them. */
CLF_API clf_launch *clf_launch_new(clf_kernel *kernel, unsigned dimensions, const size_t *global,
                                   clf_error **error);

/* Sets the size of a work-group, which must divide the range. Without it, any range will do: the
 * size is the kernel's reqd_work_group_size, or else is chosen. */
CLF_API void clf_launch_local(clf_launch *launch, const size_t *local);

/* Sets the first global id along each dimension. The default is zeros. */
CLF_API void clf_launch_global_offset(clf_launch *launch, const size_t *offset);

/* An array's type must be that of its parameter, and for a vector its last axis must be a multiple
 * of the width. An output starts as zeros, or as the input if its parameter has one too.
 *
 * An output that shares memory with another argument is one buffer with it, as in OpenCL, and
 * starts as it is if either is an input. What the kernel stores to any other input is not kept, and
 * is an error if there is no output. */
CLF_API void clf_launch_in(clf_launch *launch, const char *name, const clf_array *array);
CLF_API void clf_launch_out(clf_launch *launch, const char *name, clf_array *array);

/* Makes the array both the input and the output, so it keeps what the kernel skips. */
CLF_API void clf_launch_inout(clf_launch *launch, const char *name, clf_array *array);

/* Gives a __global or __constant parameter a NULL pointer. */
CLF_API void clf_launch_null(clf_launch *launch, const char *name);

/* Copies a scalar, or the `count` numbers of a vector. `type` must be the parameter's. A struct is
 * given as its bytes, of type CLF_U8. */
CLF_API void clf_launch_value(clf_launch *launch, const char *name, clf_type type, size_t count,
                              const void *numbers);

/* Sets a scalar of any type. An integer must be able to hold `number` exactly. */
CLF_API void clf_launch_number(clf_launch *launch, const char *name, double number);

/* Sets the memory of a __local pointer, for each work-group. */
CLF_API void clf_launch_local_memory(clf_launch *launch, const char *name, size_t bytes);

/* Returns lines of text, to be freed with free(): what each array's footprint is, and whether and
 * where the launch is split, or why not. */
CLF_API char *clf_launch_explain(const clf_launch *launch, clf_error **error);

/* Whether the kernel may read an array, or write it, in any launch. */
CLF_API bool clf_launch_may_read(const clf_launch *launch, const char *name);
CLF_API bool clf_launch_may_write(const clf_launch *launch, const char *name);

/* Sets the shape of what the kernel writes, of up to CLF_MAX_AXES sizes in the parameter's own
 * elements, and returns the number of axes. That is 0 if no shape is evident. It needs the launch's
 * values, local memory and NULL pointers, but none of its arrays. */
CLF_API unsigned clf_launch_output_shape(const clf_launch *launch, const char *name, size_t *shape);

/* Makes the declarations below count, as your word on what the analysis can't bound. A wrong one
 * then gives wrong results, or a crash: see clf_launch_check. Without this, a declaration that
 * can't be proved only brings a warning. */
CLF_API void clf_launch_trust(clf_launch *launch);

/* Declares that work-items [a, b) along the cut touch only these elements of an array:
 *
 *   offset + [(a - before) * stride, (b + after) * stride)
 *
 * Elements are the parameter's own, so a float4 is one. The stride is one row if the array's shape
 * is the range reversed, allowing for rounding up to a work-group, and the cut is along the last
 * dimension. Otherwise it must be set. An output has no halo. */
CLF_API void clf_launch_split(clf_launch *launch, const char *name, size_t before, size_t after);

/* These split the array too. With a stride for each work-group, a and b count work-groups. */
CLF_API void clf_launch_stride(clf_launch *launch, const char *name, size_t elements);
CLF_API void clf_launch_group_stride(clf_launch *launch, const char *name, size_t elements);
CLF_API void clf_launch_offset(clf_launch *launch, const char *name, size_t elements);

/* Declares an output of integers that the kernel only adds to, such as a histogram. Each tile adds
 * to zeros of its own, and those are summed. */
CLF_API void clf_launch_sum(clf_launch *launch, const char *name);

/* Sets the dimension that is cut, where 0 is x, if that is safe. The default is the one that moves
 * least data, or with declarations the last. */
CLF_API void clf_launch_axis(clf_launch *launch, unsigned dimension);

/* Runs a kernel of 1 or 2 dimensions once for each of `planes`, the first axis of its outputs. An
 * input with that first axis and at least 3 axes has planes too, unless it is plainly one colour
 * image, and declarations describe one of them. Other inputs, and sums without that axis, serve
 * every plane. 0 turns this off. */
CLF_API void clf_launch_per_plane(clf_launch *launch, size_t planes);

/* Says that the kernel indexes with 64 bits. Without this an array of more than 2^31 elements is
 * refused, since most kernels index with `int`. */
CLF_API void clf_launch_wide_index(clf_launch *launch);

/* Tests the declarations, on the arrays as they are once earlier jobs have ended. It runs the
 * kernel unsplit on one device, and again in many tiles with all that lies outside each tile's
 * declared elements poisoned. No array is changed, and no writer is called.
 *
 * If the results differ it fails with CLF_ERROR_CHECK, and the message names the argument, the
 * first wrong element, and the smallest halo that passes, if one does. Of data too large to run
 * unsplit it checks parts, and says so in a warning. */
CLF_API bool clf_launch_check(const clf_launch *launch, clf_error **error);

#endif
