/* One result of tuning, as its file has it. */
#ifndef CLF_RUNTIME_TUNING_TUNING_ENTRY_H
#define CLF_RUNTIME_TUNING_TUNING_ENTRY_H

#include "plan/knobs.h"

#include <jansson.h>

typedef json_t clf_entry;

/* A JSON object that maps macros' names to their values, as strings. */
typedef json_t clf_defines;

/* These return NULL if memory runs out. `gain` is only for people to read. */
clf_entry *clf_entry_of_choice(const char *subject, double work, double gain,
                               const clf_knobs *knobs, const clf_choice *choice);
clf_entry *clf_entry_of_defines(const char *subject, double work, double gain,
                                const clf_defines *defines);

/* Only an entry that passes may be given to the functions below. */
bool clf_entry_is_valid(const clf_entry *entry);

const char *clf_entry_subject(const clf_entry *entry);
double clf_entry_work(const clf_entry *entry);

/* Leaves `*value` alone if the entry has no such knob. */
void clf_entry_knob(const clf_entry *entry, const char *name, unsigned *value);

/* Returns NULL if the entry has no macros, or if they do not match its checksum. */
const clf_defines *clf_entry_defines(const clf_entry *entry);

#endif
