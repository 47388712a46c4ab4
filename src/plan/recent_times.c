#include "plan/recent_times.h"

#include "base/sizes.h"

#include <string.h>

void clf_recent_times_add(clf_recent_times *times, double sample) {
    memmove(times->samples + 1, times->samples, sizeof times->samples - sizeof(float));
    times->samples[0] = (float)sample;
    times->runs += times->runs < UINT32_MAX;
}

double clf_recent_times_median(const clf_recent_times *times) {
    size_t count = clf_min(times->runs, CLF_RECENT_TIMES);
    float sorted[CLF_RECENT_TIMES] = {0};
    for (size_t i = 0; i < count; i++) {
        size_t at = i;
        for (; at > 0 && sorted[at - 1] > times->samples[i]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = times->samples[i];
    }
    return sorted[clf_less(count, 1) / 2];
}
