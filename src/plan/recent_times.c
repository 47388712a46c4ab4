#include "plan/recent_times.h"

#include "base/sizes.h"

#include <string.h>

void clf_recent_times_add(clf_recent_times *record, double sample) {
    memmove(record->samples + 1, record->samples, sizeof record->samples - sizeof(float));
    record->samples[0] = (float)sample;
    record->runs += record->runs < UINT32_MAX;
}

double clf_recent_times_median(const clf_recent_times *record) {
    size_t count = clf_min(record->runs, CLF_RECENT_TIMES);
    float sorted[CLF_RECENT_TIMES] = {0};
    for (size_t i = 0; i < count; i++) {
        size_t at = i;
        for (; at > 0 && sorted[at - 1] > record->samples[i]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = record->samples[i];
    }
    return sorted[clf_less(count, 1) / 2];
}
