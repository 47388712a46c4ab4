/* The jobs that stand for the built-in operations. */
#ifndef CLF_TUNE_SAMPLES_H
#define CLF_TUNE_SAMPLES_H

#include "tune/session.h"

typedef struct clf_sample clf_sample;

/* Returns NULL past the last. Those that are used most come first. */
const clf_sample *clf_sample_at(unsigned index);

const char *clf_sample_operation(const clf_sample *sample);

/* `has_time` is false if it is only to be reported as skipped. */
void clf_tune_sample(clf_session *session, const clf_sample *sample, bool has_time);

/* Only the arrays' types and shapes are used. */
void clf_tune_chain(clf_session *session, const clf_chain *chain, const clf_array *src,
                    const clf_array *dst);

#endif
