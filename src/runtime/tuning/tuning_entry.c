#include "runtime/tuning/tuning_entry.h"

#include "base/cache.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>

#define CHECKSUM_BYTES 17

/* Only tuning can verify a macro's value, so a value that was edited in the file must not be used.
 * The checksum, which the file calls "seal", detects that. */
static void make_checksum(const char *subject, const clf_defines *defines,
                          char checksum[CHECKSUM_BYTES]) {
    uint64_t sum = clf_hash(0, subject, strlen(subject)), start = sum;
    const char *macro;
    const json_t *value;
    json_object_foreach((clf_defines *)defines, macro, value)
        sum += clf_hash(clf_hash(start, macro, strlen(macro)), json_string_value(value),
                        json_string_length(value));
    snprintf(checksum, CHECKSUM_BYTES, "%016" PRIx64, sum);
}

static clf_entry *new_entry(const char *subject, double work, double gain, const char *key,
                            json_t *value) {
    return json_pack("{ss sI sf so}", "subject", subject, "work", (json_int_t)fmin(work, 0x1p62),
                     "gain", round(100 * gain) / 100, key, value);
}

clf_entry *clf_entry_of_choice(const char *subject, double work, double gain,
                               const clf_knobs *knobs, const clf_choice *choice) {
    json_t *values = json_object();
    for (unsigned k = 0; k < CLF_MAX_KNOBS; k++) {
        const char *name = knobs->list[k].name;
        if (name && json_object_set_new(values, name, json_integer(choice->values[k])) != 0) {
            json_decref(values);
            return NULL;
        }
    }
    return new_entry(subject, work, gain, "knobs", values);
}

clf_entry *clf_entry_of_defines(const char *subject, double work, double gain,
                                const clf_defines *defines) {
    char checksum[CHECKSUM_BYTES];
    make_checksum(subject, defines, checksum);
    clf_entry *entry = new_entry(subject, work, gain, "defines", json_deep_copy(defines));
    if (json_object_set_new(entry, "seal", json_string(checksum)) == 0)
        return entry;
    json_decref(entry);
    return NULL;
}

bool clf_entry_is_valid(const clf_entry *entry) {
    json_t *knobs = json_object_get(entry, "knobs"), *defines = json_object_get(entry, "defines");
    bool is_valid = clf_entry_subject(entry) && clf_entry_work(entry) >= 1 &&
                    (json_is_object(knobs) || json_is_object(defines));
    const char *name;
    const json_t *value;
    json_object_foreach(knobs, name, value)
        is_valid &= json_is_integer(value) && json_integer_value(value) >= 0 &&
                    json_integer_value(value) <= UINT_MAX;
    json_object_foreach(defines, name, value)
        is_valid &= json_is_string(value);
    return is_valid;
}

const char *clf_entry_subject(const clf_entry *entry) {
    return json_string_value(json_object_get(entry, "subject"));
}

double clf_entry_work(const clf_entry *entry) {
    return json_number_value(json_object_get(entry, "work"));
}

void clf_entry_knob(const clf_entry *entry, const char *name, unsigned *value) {
    const json_t *stored = json_object_get(json_object_get(entry, "knobs"), name);
    if (stored)
        *value = (unsigned)json_integer_value(stored);
}

const clf_defines *clf_entry_defines(const clf_entry *entry) {
    const clf_defines *defines = json_object_get(entry, "defines");
    const char *stored = json_string_value(json_object_get(entry, "seal"));
    char checksum[CHECKSUM_BYTES];
    make_checksum(clf_entry_subject(entry), defines, checksum);
    return json_is_object(defines) && stored && strcmp(stored, checksum) == 0 ? defines : NULL;
}
