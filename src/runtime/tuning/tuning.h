/* The tuning that a fleet uses: each device's own, and then what the library ships. The files are
 * read on first use, by when the caller has had a chance to set a callback for warnings.
 * Thread-safe. */
#ifndef CLF_RUNTIME_TUNING_TUNING_H
#define CLF_RUNTIME_TUNING_TUNING_H

#include "runtime/tuning/tuning_entry.h"

#include <clfleet/fleet.h>

typedef struct clf_tuning clf_tuning;

clf_tuning *clf_tuning_open(unsigned devices, clf_error **error);
void clf_tuning_close(clf_tuning *tuning);

/* The first selected device that has the same tuning file as `device`. It may be `device` itself.
 */
unsigned clf_tuning_first_alike(const clf_fleet *fleet, unsigned device);

/* False if `work` is too small for any entry, so that a look-up can be skipped. Once the files are
 * read, it takes no lock. */
bool clf_tuning_may_cover(clf_fleet *fleet, double work);

typedef struct {
    const char *subject;
    double work, ample_work; /* As for a tuning config. */
} clf_tuning_query;

typedef enum {
    CLF_ENTRY_ACCEPTED,
    CLF_ENTRY_SKIPPED, /* The entry is not used this time. */
    CLF_ENTRY_INVALID, /* The fleet stops using the entry, and warns. */
} clf_entry_verdict;

/* Judges an entry. It is called under the tuning's lock, and the entry lasts only for the call. */
typedef clf_entry_verdict clf_entry_acceptor(void *user, const clf_entry *entry);

/* Offers the acceptor the matching entry that is nearest in work: first the device's own, and then
 * a shipped one. Returns whether either was accepted. */
bool clf_tuning_find(clf_fleet *fleet, unsigned device, clf_tuning_query query,
                     clf_entry_acceptor *acceptor, void *user);

/* Writes the entry to the device's file, and lets this fleet's later tasks see it. Takes ownership
 * of `entry`. NULL is reported as a lack of memory. */
bool clf_tuning_store(clf_fleet *fleet, unsigned device, clf_entry *entry, clf_error **error);

#endif
