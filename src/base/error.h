/* Making errors. An error never changes once made, so jobs and arrays share it by reference. */
#ifndef CLF_BASE_ERROR_H
#define CLF_BASE_ERROR_H

#include <clfleet/error.h>

#include <stdarg.h>

/* Returns a message, to be freed, or NULL if memory runs out. */
__attribute__((format(printf, 1, 0))) char *clf_format(const char *format, va_list arguments);

/* Sets `*error`, unless `error` is NULL or an error is already there. `log` may be NULL. */
__attribute__((format(printf, 5, 6))) void clf_error_set(clf_error **error, clf_code code,
                                                         int device, const char *log,
                                                         const char *format, ...);

/* Sets `*error` likewise, to a new reference to `cause`. */
void clf_error_share(clf_error **error, clf_error *cause);

#define CLF_FAIL(error, code, ...) clf_error_set(error, code, -1, NULL, __VA_ARGS__)

/* Returns whether an allocation succeeded, and reports it if not. */
static inline bool clf_allocated(const void *memory, clf_error **error) {
    if (!memory)
        CLF_FAIL(error, CLF_ERROR_MEMORY, "out of host memory");
    return memory != NULL;
}

/* Returns whether the caller gave the argument `name`, and reports it if not. */
static inline bool clf_given(const void *argument, const char *name, clf_error **error) {
    if (!argument)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`%s` is NULL", name);
    return argument != NULL;
}

#endif
