/* Warnings on the standard error of a program that knows nothing of them. A fault in a loop must
 * not flood it, so each line is shown once, and only so many are. */
#include "exec.h"
#include "fleet.h"

#include <stdlib.h>
#include <unistd.h>

#define MOST_LINES 50

/* Returns the number of distinct lines, with this one, or 0 if it is not to be shown. */
static unsigned number_of(const char *message) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the next two. */
    static uint64_t shown[MOST_LINES + 1];
    static unsigned count;
    uint64_t hash = clf_hash(0, message, strlen(message));
    pthread_mutex_lock(&lock);
    bool is_new = count <= MOST_LINES;
    for (unsigned i = 0; is_new && i < count; i++)
        is_new = shown[i] != hash;
    if (is_new)
        shown[count++] = hash;
    unsigned number = is_new ? count : 0;
    pthread_mutex_unlock(&lock);
    return number;
}

void clf_platform_warn(const char *message) {
    unsigned number = secure_getenv(CLF_EXEC) ? number_of(message) : 0;
    if (!number)
        return;
    char line[2048];
    snprintf(line, sizeof line, "%s",
             number > MOST_LINES ? "further warnings are not shown" : message);
    /* A message may quote the program's own text, with line breaks and terminal escapes. */
    for (char *c = line; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = ' ';
    dprintf(STDERR_FILENO, "clfleet: %s\n", line);
}
