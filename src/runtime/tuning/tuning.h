/* The tuning that a fleet uses: each device's own, and then what the library ships. It is read when
 * it is first wanted, so that a warning about it has somewhere to go. Thread-safe. */
#ifndef CLF_RUNTIME_TUNING_TUNING_H
#define CLF_RUNTIME_TUNING_TUNING_H

#include "runtime/tuning/tuning_entry.h"

#include <clfleet/fleet.h>

typedef struct clf_tuning clf_tuning;

clf_tuning *clf_tuning_open(unsigned devices, clf_error **error);
void clf_tuning_close(clf_tuning *tuning);

/* The first selected device that has the same file, which may be the device itself. */
unsigned clf_tuning_twin(const clf_fleet *fleet, unsigned device);

/* False if no entry serves so little work. Once the files are read, it takes no lock. */
bool clf_tuning_may_cover(clf_fleet *fleet, double work);

typedef struct {
    const char *subject;
    double work, ample_work; /* As for a tuning config. */
} clf_topic;

typedef enum {
    CLF_ENTRY_TAKEN,
    CLF_ENTRY_PASSED,
    CLF_ENTRY_UNFIT, /* It is dropped, with a warning. */
} clf_entry_verdict;

/* It is called under a lock, and the entry lasts only for the call. */
typedef clf_entry_verdict clf_entry_taker(void *user, const clf_entry *entry);

/* Offers the entry that is nearest in work, of those that serve the topic. Returns whether one was
 * taken. */
bool clf_tuning_find(clf_fleet *fleet, unsigned device, clf_topic topic, clf_entry_taker *taker,
                     void *user);

/* Stores the entry, for this fleet's later tasks too. It takes the entry over, which may be NULL if
 * memory ran out. */
bool clf_tuning_store(clf_fleet *fleet, unsigned device, clf_entry *entry, clf_error **error);

#endif
