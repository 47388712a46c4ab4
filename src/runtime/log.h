/* The log, which says what a fleet decided and why. */
#ifndef CLF_RUNTIME_LOG_H
#define CLF_RUNTIME_LOG_H

#include "runtime/fleet.h"

/* Follows CLFLEET_LOG, which sends the log to standard error. */
bool clf_log_open(clf_fleet *fleet, clf_error **error);

static inline bool clf_logs(const clf_fleet *fleet, clf_log_level level) {
    return fleet->log.level >= level;
}

/* The arguments are evaluated only if the line is wanted. The fleet's lock must not be held. */
#define CLF_LOG(fleet, level, ...)                                                                 \
    (CLF_ASSERT_NOT_HELD(&(fleet)->lock),                                                          \
     clf_logs(fleet, level) ? clf_log_line(fleet, level, __VA_ARGS__) : (void)0)

__attribute__((format(printf, 3, 4))) void clf_log_line(clf_fleet *fleet, clf_log_level level,
                                                        const char *format, ...);

/* Gives the fleet's warning callback a line, and logs it too. The fleet's lock must not be held. */
__attribute__((format(printf, 2, 3))) void clf_fleet_warn(clf_fleet *fleet, const char *format,
                                                          ...);

#endif
