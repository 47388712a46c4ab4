/* The passes that find the statistics of packed elements in any buffer of a tile. The tile's
 * partial is then a record for clf_summary_add.
 *
 * A float sum keeps its bits from one cut to another only if every stretch starts at a block. */
#ifndef CLF_OPS_REDUCE_SURVEY_H
#define CLF_OPS_REDUCE_SURVEY_H

#include "ops/reduce/columns.h"
#include "ops/reduce/summary.h"

#define CLF_SURVEY_PASSES 2

/* It must live as long as the task. */
typedef struct {
    clf_question question;
    unsigned scratch;
    clf_argument surveying[4], merging[5];
    clf_config config; /* It is set only if the task is given it. */
} clf_survey;

/* The passes read the buffer `source`, and need the buffer `scratch` to themselves. */
void clf_survey_init(clf_survey *survey, clf_question question, unsigned source, unsigned scratch);

void clf_survey_add_config(clf_survey *survey, clf_task *task);

void clf_survey_program(const clf_survey *survey, const clf_traits *device,
                        clf_program_source *program);

/* Sets the costs of the scratch and the partial, for steps of at most so many elements. */
void clf_survey_costs(const clf_survey *survey, const clf_traits *device, size_t step_elements,
                      clf_variant *variant);

/* Sets their sizes, for a tile of at least one element. */
void clf_survey_plan(const clf_survey *survey, const clf_traits *device, size_t elements,
                     clf_tile_plan *plan);

/* Fills in all of a pass but its program. */
void clf_survey_pass(const clf_survey *survey, const clf_traits *device, clf_stretch stretch,
                     unsigned index, clf_pass *pass);

#endif
