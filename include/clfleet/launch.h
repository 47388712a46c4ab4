/* Running a kernel of your own on every device: its range, its arguments, and what each touches.
 *
 * The kernel sees what it would on one device: every work-item function answers for the whole
 * range, and arrays are indexed from their start.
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

/* An array's type must be that of its parameter, and for a vector its last axis must be a multiple
 * of the width. An output starts as zeros, or as the input if its parameter has one too. Otherwise
 * no output may overlap another array. */
CLF_API void clf_launch_in(clf_launch *launch, const char *name, const clf_array *array);
CLF_API void clf_launch_out(clf_launch *launch, const char *name, clf_array *array);

/* Makes the array both the input and the output, so it keeps what the kernel skips. */
CLF_API void clf_launch_inout(clf_launch *launch, const char *name, clf_array *array);

/* Copies a scalar, or the `count` numbers of a vector. `type` must be the parameter's. A struct is
 * given as its bytes, of type CLF_U8. */
CLF_API void clf_launch_value(clf_launch *launch, const char *name, clf_type type, size_t count,
                              const void *numbers);

/* Sets a scalar of any type. An integer must be able to hold `number` exactly. */
CLF_API void clf_launch_number(clf_launch *launch, const char *name, double number);

/* Sets the memory of a __local pointer, for each work-group. */
CLF_API void clf_launch_local_memory(clf_launch *launch, const char *name, size_t bytes);

/* Declares that work-items [a, b) along the cut touch only these elements of an array:
 *
 *   offset + [(a - before) * stride, (b + after) * stride)
 *
 * Elements are the parameter's own, so a float4 is one. The stride is one row if the array's shape
 * is the range reversed, allowing for rounding up to a work-group, and the cut is along the last
 * dimension. Otherwise it must be set. An output has no halo.
 *
 * An array that is not split is used whole. If it is an output, the kernel runs on one device, with
 * a warning. A wrong declaration gives wrong results, or a crash: see clf_launch_check. */
CLF_API void clf_launch_split(clf_launch *launch, const char *name, size_t before, size_t after);

/* These split the array too. With a stride for each work-group, a and b count work-groups. */
CLF_API void clf_launch_stride(clf_launch *launch, const char *name, size_t elements);
CLF_API void clf_launch_group_stride(clf_launch *launch, const char *name, size_t elements);
CLF_API void clf_launch_offset(clf_launch *launch, const char *name, size_t elements);

/* Declares an output of integers that the kernel only adds to, such as a histogram. Each tile adds
 * to zeros of its own, and those are summed. */
CLF_API void clf_launch_sum(clf_launch *launch, const char *name);

/* Sets the dimension that is cut, where 0 is x. The default is the last. */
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
