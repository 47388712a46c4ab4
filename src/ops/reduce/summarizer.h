/* The passes that find the statistics of packed elements in any buffer of a tile. The tile's
 * partial is then a record for clf_summary_add.
 *
 * A float sum keeps its bits from one cut to another only if every stretch starts at a block. */
#ifndef CLF_OPS_REDUCE_SUMMARIZER_H
#define CLF_OPS_REDUCE_SUMMARIZER_H

#include "ops/reduce/columns.h"
#include "ops/reduce/summary.h"

#define CLF_SUMMARIZER_PASSES 2

/* It must live as long as the task. */
typedef struct {
    clf_question question;
    unsigned scratch;
    clf_argument summarizing[4], merging[5];
    clf_config config; /* It is set only if the task is given it. */
} clf_summarizer;

/* The passes read the buffer `source`, and need the buffer `scratch` to themselves. */
void clf_summarizer_init(clf_summarizer *summarizer, clf_question question, unsigned source,
                         unsigned scratch);

void clf_summarizer_add_config(clf_summarizer *summarizer, clf_task *task);

void clf_summarizer_program(const clf_summarizer *summarizer, const clf_traits *device,
                            clf_program_source *program);

/* Sets the costs of the scratch and the partial, for steps of at most so many elements. */
void clf_summarizer_costs(const clf_summarizer *summarizer, const clf_traits *device,
                          size_t step_elements, clf_variant *variant);

/* Sets their sizes, for a tile of at least one element. */
void clf_summarizer_plan(const clf_summarizer *summarizer, const clf_traits *device,
                         size_t elements, clf_tile_plan *plan);

/* Fills in all of a pass but its program. If it `continues`, the partial already has a record of
 * other elements, to which these are added. */
void clf_summarizer_pass(const clf_summarizer *summarizer, const clf_traits *device,
                         clf_stretch stretch, unsigned index, bool continues, clf_pass *pass);

#endif
