#include "runtime/log.h"

#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const level_names[] = {
    [CLF_LOG_OFF] = "off", [CLF_LOG_INFO] = "info", [CLF_LOG_DEBUG] = "debug"};

static void print_line(void *user, clf_log_level level, const char *line) {
    (void)user;
    fprintf(stderr, "clfleet: %s: %s\n", level_names[level], line);
}

bool clf_log_open(clf_fleet *fleet, clf_error **error) {
    const char *value = getenv("CLFLEET_LOG");
    fleet->log.lock = CLF_BRIEF_LOCK;
    for (unsigned level = 0; level < CLF_COUNT(level_names); level++) {
        if (!value || !*value || strcmp(value, level_names[level]) == 0) {
            clf_fleet_on_log(fleet, (clf_log_level)level, print_line, NULL);
            return true;
        }
    }
    CLF_FAIL(error, CLF_ERROR_ARGUMENT, "CLFLEET_LOG is off, info or debug, not '%s'", value);
    return false;
}

void clf_fleet_on_log(clf_fleet *fleet, clf_log_level level, clf_log_callback *callback,
                      void *user) {
    if (!fleet)
        return;
    pthread_mutex_lock(&fleet->log.lock);
    fleet->log.level = callback ? level : CLF_LOG_OFF;
    fleet->log.on_line = callback;
    fleet->log.line_user = user;
    pthread_mutex_unlock(&fleet->log.lock);
}

void clf_log_line(clf_fleet *fleet, clf_log_level level, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *line = clf_format(format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&fleet->log.lock);
    clf_log_callback *callback = clf_logs(fleet, level) ? fleet->log.on_line : NULL;
    void *user = fleet->log.line_user;
    pthread_mutex_unlock(&fleet->log.lock);
    if (callback)
        callback(user, level, line ? line : "out of host memory for a line of the log");
    free(line);
}

void clf_fleet_on_warning(clf_fleet *fleet, clf_warning_callback *callback, void *user) {
    if (!fleet)
        return;
    pthread_mutex_lock(&fleet->log.lock);
    fleet->log.on_warning = callback;
    fleet->log.warning_user = user;
    pthread_mutex_unlock(&fleet->log.lock);
}

void clf_fleet_warn(clf_fleet *fleet, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = clf_format(format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&fleet->log.lock);
    clf_warning_callback *callback = fleet->log.on_warning;
    void *user = fleet->log.warning_user;
    pthread_mutex_unlock(&fleet->log.lock);
    if (callback)
        callback(user, message ? message : "out of host memory for a warning");
    CLF_LOG(fleet, CLF_LOG_INFO, "%s", message ? message : format);
    free(message);
}
