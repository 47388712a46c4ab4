/* Samples: the typical jobs on which the built-in operations are tuned. */
#ifndef CLF_TUNE_SAMPLES_H
#define CLF_TUNE_SAMPLES_H

#include "tune/tuning_run.h"

#include <stdio.h>

typedef struct clf_sample clf_sample;

/* Returns NULL past the last. The commonest jobs come first, in case time runs out. */
const clf_sample *clf_sample_at(unsigned index);

const char *clf_sample_operation(const clf_sample *sample);

/* Writes the name of each operation once, with commas between. */
void clf_samples_name_operations(FILE *out);

void clf_tune_sample(clf_tuning_run *run, const clf_sample *sample);

/* Only the arrays' types and shapes are used. */
void clf_tune_chain(clf_tuning_run *run, const clf_chain *chain, const clf_array *src,
                    const clf_array *dst);

#endif
