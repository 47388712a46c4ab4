/* The fault layer's rules, and what it keeps track of. Thread-safe. */
#ifndef TESTS_LAYER_RULES_H
#define TESTS_LAYER_RULES_H

#include "layer.h"

#include <stdbool.h>

/* What is to become of one call. */
typedef struct {
    cl_int status;      /* It fails with this, */
    cl_int late_status; /* or the wait for its event does. */
    double ends_at;     /* Its event is running until then. */
} fate;

/* Counts a call on the device at that place, and waits if a rule says so. */
fate rules_apply(const char *call, int place, size_t bytes);
fate rules_apply_to_buffer(int place, size_t bytes, bool is_wrap); /* For clCreateBuffer. */
fate rules_apply_to_kernel(int place, size_t items, double hint);

/* Each object is remembered with its device's place, and an event with its fate. */
void rules_made(const void *object, int place, fate outcome);
void rules_released(const void *object);
int rules_place(const void *object);
fate rules_fate(const void *event);

void rules_count_spin(void);

#endif
