#include "analysis/blocks.h"

#include "analysis/accesses.h"
#include "analysis/arithmetic.h"
#include "analysis/bits.h"
#include "analysis/choice.h"
#include "analysis/conditions.h"
#include "analysis/numbers.h"
#include "analysis/paths.h"

#include <string.h>

static clf_form constant_of(uint64_t number, unsigned width) {
    clf_form form = clf_form_constant(width > 1 ? (int64_t)number : (int64_t)(number & 1));
    clf_form_wrap(&form, width);
    return form;
}

static clf_form read_scalar(clf_interpreter *run, const clf_instruction *instruction) {
    const clf_call *call = run->call;
    const clf_call_argument *argument =
        instruction->a < call->argument_count ? &call->arguments[instruction->a] : NULL;
    size_t bytes = clf_divide_up(instruction->width, 8);
    uint64_t number = 0;
    if (!argument || !argument->value || bytes > argument->bytes ||
        (uint64_t)instruction->number > argument->bytes - bytes)
        return clf_any_number(run, instruction->width);
    memcpy(&number, (const char *)argument->value + instruction->number, bytes);
    return constant_of(number, instruction->width);
}

static clf_form read_between(clf_interpreter *run, const clf_instruction *instruction) {
    clf_form least, most;
    clf_read_number(run, instruction->a, true, &least);
    clf_read_number(run, instruction->b, true, &most);
    clf_bounds bounds = {clf_tight_least(&run->solver, &least),
                         clf_tight_most(&run->solver, &most)};
    return clf_some_number(run, bounds, instruction->width, false);
}

static clf_form ask_position(clf_interpreter *run, const clf_instruction *instruction) {
    const clf_call *call = run->call;
    clf_opcode opcode = instruction->opcode;
    bool is_size =
        opcode == CLF_OP_GLOBAL_SIZE || opcode == CLF_OP_LOCAL_SIZE || opcode == CLF_OP_NUM_GROUPS;
    bool is_global = opcode == CLF_OP_GLOBAL_ID || opcode == CLF_OP_GLOBAL_SIZE ||
                     opcode == CLF_OP_GLOBAL_OFFSET;
    uint32_t d = instruction->a;
    if (!is_global && !run->local[0])
        return clf_any_number(run, instruction->width);
    if (d >= call->dimensions)
        return clf_form_constant(is_size);
    if (is_size || opcode == CLF_OP_GLOBAL_OFFSET)
        return constant_of(opcode == CLF_OP_GLOBAL_OFFSET ? call->offset[d]
                           : opcode == CLF_OP_GLOBAL_SIZE ? call->global[d]
                           : opcode == CLF_OP_LOCAL_SIZE  ? run->local[d]
                                                          : call->global[d] / run->local[d],
                           instruction->width);
    return opcode == CLF_OP_GLOBAL_ID  ? run->global_ids[d]
           : opcode == CLF_OP_LOCAL_ID ? run->local_ids[d]
                                       : run->group_ids[d];
}

/* Between bits, a select with a constant side is how `&&` and `||` are compiled. */
static clf_value select_value(clf_interpreter *run, const clf_instruction *instruction) {
    clf_value flag = clf_read_bit(run, instruction->a);
    if (instruction->width != 1)
        return clf_choose_by(run, &flag, &run->values[instruction->b], &run->values[instruction->c],
                             instruction->width ? instruction->width : 64);
    clf_value sides[] = {clf_read_bit(run, instruction->c), clf_read_bit(run, instruction->b)};
    unsigned fixed = sides[0].form.count > 0;
    if (sides[fixed].form.count)
        return clf_choose_by(run, &flag, &sides[1], &sides[0], 1);
    if (sides[fixed].form.constant != fixed)
        flag = clf_flag_not(run, &flag);
    return sides[fixed].form.constant ? clf_flag_or(run, &flag, &sides[!fixed])
                                      : clf_flag_and(run, &flag, &sides[!fixed]);
}

static clf_value add_values(clf_interpreter *run, const clf_instruction *instruction) {
    const clf_value *a = &run->values[instruction->a], *b = &run->values[instruction->b];
    clf_form sum = clf_add(run, &a->form, instruction->opcode == CLF_OP_SUB ? -1 : 1, &b->form,
                           clf_width_of(run, instruction->a));
    return (clf_value){sum, .objects = a->objects};
}

static clf_value point(const clf_instruction *instruction) {
    clf_opcode opcode = instruction->opcode;
    return (clf_value){.objects = opcode == CLF_OP_OBJECT      ? (uint64_t)1 << instruction->a
                                  : opcode == CLF_OP_NULL      ? CLF_POINTS_NOWHERE
                                  : opcode == CLF_OP_ELSEWHERE ? CLF_POINTS_ELSEWHERE
                                                               : CLF_POINTS_ANYWHERE};
}

/* Opcodes of one kind are consecutive, and these two functions go through the kinds in order. */
static clf_form compute_form(clf_interpreter *run, const clf_instruction *instruction) {
    clf_opcode opcode = instruction->opcode;
    if (opcode == CLF_OP_CONSTANT)
        return constant_of((uint64_t)instruction->number, instruction->width);
    if (opcode == CLF_OP_SCALAR)
        return read_scalar(run, instruction);
    if (opcode == CLF_OP_WORK_DIM)
        return constant_of(run->call->dimensions, instruction->width);
    if (opcode == CLF_OP_UNKNOWN)
        return clf_any_number(run, instruction->width);
    if (opcode == CLF_OP_BETWEEN)
        return read_between(run, instruction);
    if (opcode <= CLF_OP_GLOBAL_OFFSET)
        return ask_position(run, instruction);
    if (opcode == CLF_OP_MUL || opcode >= CLF_OP_UMUL24)
        return clf_multiply(run, instruction);
    if (opcode <= CLF_OP_SREM)
        return clf_divide_values(run, instruction);
    return opcode <= CLF_OP_ASHR ? clf_shift_value(run, instruction)
                                 : clf_extremum(run, instruction);
}

static clf_value compute(clf_interpreter *run, const clf_instruction *instruction) {
    clf_opcode opcode = instruction->opcode;
    if (opcode == CLF_OP_ADD || opcode == CLF_OP_SUB || opcode == CLF_OP_OFFSET)
        return add_values(run, instruction);
    if (opcode >= CLF_OP_AND && opcode <= CLF_OP_XOR)
        return clf_bitwise(run, instruction);
    if (opcode <= CLF_OP_SMUL24)
        return clf_value_of(compute_form(run, instruction));
    if (opcode <= CLF_OP_TRUNC)
        return clf_convert(run, instruction);
    if (opcode <= CLF_OP_SLE)
        return clf_compare_values(run, instruction);
    return opcode <= CLF_OP_ANYWHERE ? point(instruction) : select_value(run, instruction);
}

static void act(clf_interpreter *run, uint32_t block, const clf_instruction *instruction) {
    clf_opcode opcode = instruction->opcode;
    clf_form rounds;
    if (opcode <= CLF_OP_ATOMIC)
        clf_record_access(run, instruction);
    else if (opcode == CLF_OP_HIDDEN_LOOP)
        clf_add_rounds(run, clf_read_number(run, instruction->a, false, &rounds)
                                ? clf_wide_max(clf_tight_most(&run->solver, &rounds), 0)
                                : UINT64_MAX);
    else if (opcode == CLF_OP_BRANCH)
        clf_branch(run, block, instruction);
    else if (opcode != CLF_OP_ESCAPE)
        clf_jump(run, &run->path, block,
                 opcode == CLF_OP_JUMP ? instruction->a : run->slice->block_count);
    else if (!run->guessing &&
             run->values[instruction->a].objects & (run->arrays | CLF_POINTS_ANYWHERE))
        run->footprint->obstacle = "it uses an array's address as a number, or hands it to memory "
                                   "or a function that can't be followed";
}

void clf_run_block(clf_interpreter *run, uint32_t block, const clf_value *phis) {
    const clf_block *own = &run->slice->blocks[block];
    clf_solver_focus(&run->solver, run->path.facts);
    run->solver.budget -= own->end - own->first;
    for (uint32_t i = own->first; i < own->end && !clf_has_stopped(run); i++) {
        const clf_instruction *instruction = &run->slice->instructions[i];
        if (instruction->opcode == CLF_OP_PHI)
            run->values[i] = phis[i - own->first];
        else if (instruction->opcode < CLF_OP_LOAD)
            run->values[i] = compute(run, instruction);
        else
            act(run, block, instruction);
    }
}
