/* The jobs that stand for the built-in operations. */
#ifndef CLF_TUNE_SAMPLES_H
#define CLF_TUNE_SAMPLES_H

#include "tune/session.h"

#include <stdio.h>

typedef struct clf_sample clf_sample;

/* Returns NULL past the last. Those that are used most come first. */
const clf_sample *clf_sample_at(unsigned index);

const char *clf_sample_operation(const clf_sample *sample);

/* Writes each once, with commas between. */
void clf_samples_name_operations(FILE *out);

void clf_tune_sample(clf_session *session, const clf_sample *sample);

/* Only the arrays' types and shapes are used. */
void clf_tune_chain(clf_session *session, const clf_chain *chain, const clf_array *src,
                    const clf_array *dst);

#endif
