/* A kernel of a program that is not the device's own, and that goes when its user is done with it.
 * Lanes would keep it for ever, so they share one object instead. Thread-safe. */
#ifndef CLF_DEVICE_KERNEL_OBJECT_H
#define CLF_DEVICE_KERNEL_OBJECT_H

#include "device/lane.h"
#include "device/signature.h"

typedef struct {
    cl_program program;
    const char *name;     /* It outlasts the device's lanes. */
    pthread_mutex_t lock; /* Guards the arguments of `handle`. */
    cl_kernel handle;
    unsigned parameter_count;
    char parameter_names[][CLF_MAX_NAME]; /* Each is its position, if the driver gives no name. */
} clf_kernel_object;

/* Takes a reference to the program. Sets `*status` as clCreateKernel does. */
clf_kernel_object *clf_kernel_object_new(cl_program program, const char *name, cl_int *status);
void clf_kernel_object_free(clf_kernel_object *object);

/* It has an argument for each parameter. */
bool clf_kernel_object_launch(clf_kernel_object *object, clf_lane *lane, const clf_grid *grid,
                              const clf_kernel_argument *arguments, clf_error **error);

/* As clf_signature_read. */
clf_signature *clf_kernel_object_describe(const clf_kernel_object *object, const clf_device *device,
                                          const char *source, clf_error **error);

#endif
