/* The totals of every object, by its label. */
#ifndef CLF_OPS_SEGMENT_TABLE_H
#define CLF_OPS_SEGMENT_TABLE_H

#include "ops/segment/totals.h"

#include <stdio.h>

clf_table *clf_table_new(const clf_measuring *how, clf_error **error);
clf_table *clf_table_retain(clf_table *table);

/* Adds so many records, or totals that clf_table_take wrote. Threads may add records at once. */
bool clf_table_add_records(clf_table *table, const void *records, size_t count, clf_error **error);
bool clf_table_merge(clf_table *table, const void *taken, size_t bytes, clf_error **error);

/* Empties it, and writes what it had unless `to` is NULL. */
void clf_table_take(clf_table *table, FILE *to);

/* Works out the columns, in the order of the labels, after which nothing is added. */
bool clf_table_finish(clf_table *table, clf_error **error);

#endif
