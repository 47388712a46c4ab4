/* A function that can fail returns NULL or false, and takes `clf_error **error` last. Pass the
 * address of a pointer that starts as NULL, or pass NULL to ignore the cause.
 *
 * The first error is kept, and a function that takes `error` fails when it is given a NULL handle.
 * So a run of calls can share one error and check it once, at the end. */
#ifndef CLFLEET_ERROR_H
#define CLFLEET_ERROR_H

#include <clfleet/api.h>

typedef struct clf_error clf_error;

/* Later releases may add codes. */
typedef enum {
    CLF_ERROR_ARGUMENT = 1,    /* The call was wrong. */
    CLF_ERROR_UNSUPPORTED = 2, /* The request is past a limit, or no chosen device can run it. */
    CLF_ERROR_NO_DEVICE = 3,   /* No driver is installed, or the selector matches nothing. */
    CLF_ERROR_MEMORY = 4,      /* Host or device memory ran out. */
    CLF_ERROR_BUILD = 5,       /* A kernel did not compile: see clf_error_log. */
    CLF_ERROR_DEVICE = 6,      /* A driver reported a failure. */
    CLF_ERROR_STREAM = 7,      /* A reader or writer returned false. */
    CLF_ERROR_FILE = 8,        /* A kernel could not be read, or a trace or tuning written. */
    CLF_ERROR_CHECK = 9,       /* clf_launch_check found that tiles change the result. */
    CLF_ERROR_CANCELLED = 10,  /* The job was cancelled, or one that it depends on. */
} clf_code;

CLF_API clf_code clf_error_code(const clf_error *error);

/* One line that names the cause. It lives as long as the error. */
CLF_API const char *clf_error_message(const clf_error *error);

/* The index of the device at fault, or -1. */
CLF_API int clf_error_device(const clf_error *error);

/* The compiler's whole output after CLF_ERROR_BUILD, and otherwise "". */
CLF_API const char *clf_error_log(const clf_error *error);

/* Sets `*error` to one of your own, unless an error is already there. The texts are copied, and
 * `log` may be NULL. */
CLF_API void clf_error_raise(clf_code code, const char *message, const char *log,
                             clf_error **error);

CLF_API void clf_error_release(clf_error *error);

#endif
