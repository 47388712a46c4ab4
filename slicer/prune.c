#include "prune.h"

#include "base/sizes.h"
#include "draft.h"
#include "output.h"

#include <stdlib.h>

/* Where a pointer may point is a set, with a bit for each object and then these. */
#define OBJECTS (((uint64_t)1 << CLF_MAX_OBJECTS) - 1)
#define NOWHERE ((uint64_t)1 << CLF_MAX_OBJECTS)
#define ELSEWHERE (NOWHERE << 1)
#define GLOBAL_VARIABLE (NOWHERE << 2)
#define ANYWHERE (NOWHERE << 3)

static uint64_t targets_of(clf_instruction made, const uint64_t *targets) {
    uint64_t found = 0;
    switch (made.width ? CLF_OP_CONSTANT : made.opcode) {
    case CLF_OP_OBJECT:
        return (uint64_t)1 << made.a;
    case CLF_OP_NULL:
        return NOWHERE;
    case CLF_OP_ELSEWHERE:
        return made.number == IN_GLOBAL_VARIABLE ? GLOBAL_VARIABLE : ELSEWHERE;
    case CLF_OP_ANYWHERE:
        return ANYWHERE | (draft.has_global_variables ? GLOBAL_VARIABLE : 0);
    case CLF_OP_OFFSET:
        return targets[made.a];
    case CLF_OP_SELECT:
        return targets[made.b] | targets[made.c];
    case CLF_OP_PHI:
        for (uint32_t i = 0; i < made.b; i++)
            found |= targets[draft.incomings[made.a + i].value];
        return found;
    default:
        return 0;
    }
}

static uint64_t *find_targets(void) {
    uint64_t *targets = allocate(draft.entry_count, sizeof *targets);
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (value_id i = 0; i < draft.entry_count; i++) {
            uint64_t found = targets_of(instruction_at(i), targets);
            has_grown |= found != targets[i];
            targets[i] = found;
        }
    }
    return targets;
}

static uint64_t arrays(void) {
    uint64_t found = ANYWHERE;
    for (uint32_t i = 0; i < draft.object_count; i++)
        found |= (uint64_t)(draft.objects[i].kind == CLF_OBJECT_ARRAY) << i;
    return found;
}

/* Tiles move arrays apart, which changes how pointers into two of them compare. */
static bool may_differ(uint64_t a, uint64_t b) {
    uint64_t both = (a | b) & OBJECTS;
    return a != NOWHERE && b != NOWHERE && ((a | b) & ANYWHERE || both & (both - 1));
}

/* Returns whether an access or an escape is needed, and notes what else it shows. */
static bool judge_effect(draft_entry *entry, const uint64_t *targets) {
    clf_instruction *made = &entry->instruction;
    uint64_t target = targets[made->a];
    if (made->opcode == CLF_OP_ESCAPE) {
        value_id compared = made->b;
        made->b = 0;
        if (compared != CLF_NO_VALUE && !may_differ(target, targets[compared]))
            return false;
        target &= ~NOWHERE;
    }
    if (target & GLOBAL_VARIABLE)
        draft.flags |= made->opcode == CLF_OP_LOAD ? CLF_READS_GLOBAL : CLF_CHANGES_GLOBAL;
    if (entry->alignment > draft.alignment && target & arrays())
        draft.alignment = entry->alignment;
    return (target & ~(ELSEWHERE | GLOBAL_VARIABLE)) != 0;
}

typedef struct {
    bool *is_needed;
    value_id *stack, *top; /* Needed entries whose operands have not been marked. */
} marking;

static void mark(marking *marks, value_id value) {
    if (!marks->is_needed[value])
        *marks->top++ = value;
    marks->is_needed[value] = true;
}

static void mark_operands(marking *marks, clf_instruction made) {
    const value_id operands[] = {made.a, made.b, made.c};
    for (unsigned i = 0; i < clf_min(clf_operand_count(made.opcode), CLF_COUNT(operands)); i++)
        mark(marks, operands[i]);
    for (uint32_t i = 0; made.opcode == CLF_OP_PHI && i < made.b; i++)
        mark(marks, draft.incomings[made.a + i].value);
    if (made.opcode == CLF_OP_STORE && made.c != CLF_NO_VALUE)
        mark(marks, made.c);
}

bool *find_needed(void) {
    uint64_t *targets = find_targets();
    marking marks = {.is_needed = allocate(draft.entry_count, sizeof(bool))};
    marks.top = marks.stack = allocate(draft.entry_count, sizeof(value_id));
    for (value_id i = 0; i < draft.entry_count; i++) {
        clf_instruction *made = &draft.entries[i].instruction;
        /* ELSEWHERE is no one place, so nothing follows from comparing it. */
        if (made->opcode >= CLF_OP_EQ && made->opcode <= CLF_OP_SLE &&
            (targets[made->a] | targets[made->b]) & ~(OBJECTS | NOWHERE))
            *made = (clf_instruction){.opcode = CLF_OP_UNKNOWN, .width = 1};
        if (made->opcode == CLF_OP_ELSEWHERE)
            made->number = 0;
        if (made->opcode > CLF_OP_ESCAPE ||
            (made->opcode >= CLF_OP_LOAD && judge_effect(&draft.entries[i], targets)))
            mark(&marks, i);
    }
    while (marks.top > marks.stack)
        mark_operands(&marks, instruction_at(*--marks.top));
    free(marks.stack);
    free(targets);
    return marks.is_needed;
}
