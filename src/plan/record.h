/* The last few times that something took. */
#ifndef CLF_PLAN_RECORD_H
#define CLF_PLAN_RECORD_H

#include <stdint.h>

#define CLF_RECORD_SAMPLES 5

/* All zeros is the empty record. */
typedef struct {
    float samples[CLF_RECORD_SAMPLES]; /* The newest first. */
    uint32_t runs;                     /* All that were ever added. */
} clf_record;

void clf_record_add(clf_record *record, double sample);

/* The median, or the lower of the middle two, since what disturbs a run makes it longer. It is 0
 * for an empty record. */
double clf_record_value(const clf_record *record);

#endif
