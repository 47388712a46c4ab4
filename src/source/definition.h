/* Finding a function's body among tokens that have not been preprocessed. */
#ifndef CLF_SOURCE_DEFINITION_H
#define CLF_SOURCE_DEFINITION_H

#include "source/tokens.h"

/* Returns what comes after the list in brackets that follows `name`, and after any attributes: the
 * `{` of a definition, for one. That token is compiled whenever `name` is, whatever each #if
 * decides. If there is no such token, this returns NULL. */
const clf_token *clf_after_parameters(const clf_token *name);

/* Whether the word is being declared, by the look of what comes before it. */
bool clf_follows_type(const clf_token *name);

#endif
