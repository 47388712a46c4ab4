#include "analysis/conditions.h"

#include "analysis/numbers.h"

/* A longer conjunction is cut short. */
#define MOST_CONJUNCTS 48

static const clf_condition always = {.is_exact = true}, never = {.is_impossible = true},
                           perhaps = {0};

/* A flag without conditions of its own has them only if it is constant. */
static clf_condition condition_of(const clf_value *flag, bool is_set) {
    if (flag->when)
        return flag->when[is_set];
    if (flag->form.count || clf_magnitude(flag->form.constant) > 1)
        return perhaps;
    return (flag->form.constant != 0) == is_set ? always : never;
}

static clf_value make_flag(clf_interpreter *run, clf_condition if_clear, clf_condition if_set,
                           bool is_opaque) {
    if (if_clear.is_impossible || if_set.is_impossible)
        return clf_value_of(clf_form_constant(if_clear.is_impossible));
    clf_condition *when = clf_solver_allocate(&run->solver, 2 * sizeof *when);
    if (when) {
        when[0] = if_clear;
        when[1] = if_set;
    }
    return (clf_value){clf_some_number(run, (clf_bounds){0, 1}, 1, is_opaque), .when = when};
}

static clf_value any_flag(clf_interpreter *run) {
    return clf_value_of(clf_any_number(run, 1));
}

clf_value clf_test(clf_interpreter *run, const clf_form *form) {
    clf_solver *solver = &run->solver;
    clf_bounds bounds = clf_rough_bounds(solver, form);
    if (bounds.least <= 0 && bounds.most > 0)
        bounds = clf_tight_bounds(solver, form);
    if (bounds.least > 0 || bounds.most <= 0)
        return clf_value_of(clf_form_constant(bounds.most <= 0));
    clf_suggest_seams(run, form);
    clf_form opposite;
    if (!clf_form_scale(form, -1, &opposite) || !clf_form_shift(&opposite, 1, &opposite))
        return any_flag(run);
    return make_flag(run,
                     (clf_condition){clf_facts_push(solver, NULL, &opposite), .is_exact = true},
                     (clf_condition){clf_facts_push(solver, NULL, form), .is_exact = true},
                     clf_form_is_opaque(solver, form));
}

clf_value clf_flag_not(clf_interpreter *run, const clf_value *flag) {
    return make_flag(run, condition_of(flag, true), condition_of(flag, false),
                     clf_form_is_opaque(&run->solver, &flag->form));
}

static clf_condition both(clf_solver *solver, clf_condition a, clf_condition b) {
    clf_condition joint = {.is_exact = a.is_exact && b.is_exact,
                           .is_impossible = a.is_impossible || b.is_impossible};
    const clf_condition parts[] = {a, b};
    for (unsigned i = 0, count = 0; i < 2; i++) {
        for (const clf_fact *fact = parts[i].first; fact != parts[i].end; fact = fact->next) {
            joint.is_exact &= ++count <= MOST_CONJUNCTS;
            if (count > MOST_CONJUNCTS)
                break;
            joint.first = clf_facts_push(solver, joint.first, &fact->form);
        }
    }
    return joint;
}

static clf_condition either(clf_condition a, clf_condition b) {
    return a.is_impossible ? b : b.is_impossible ? a : perhaps;
}

/* The flag that is `decider` only if both are. */
static clf_value combine(clf_interpreter *run, const clf_value *a, const clf_value *b,
                         bool decider) {
    clf_condition when[2];
    when[decider] = both(&run->solver, condition_of(a, decider), condition_of(b, decider));
    when[!decider] = either(condition_of(a, !decider), condition_of(b, !decider));
    return make_flag(run, when[0], when[1],
                     clf_form_is_opaque(&run->solver, &a->form) ||
                         clf_form_is_opaque(&run->solver, &b->form));
}

clf_value clf_flag_and(clf_interpreter *run, const clf_value *a, const clf_value *b) {
    return combine(run, a, b, true);
}

clf_value clf_flag_or(clf_interpreter *run, const clf_value *a, const clf_value *b) {
    return combine(run, a, b, false);
}

bool clf_assume(clf_interpreter *run, clf_path *path, const clf_value *flag, bool is_set) {
    clf_solver *solver = &run->solver;
    clf_condition condition = condition_of(flag, is_set);
    bool is_possible = !condition.is_impossible;
    path->is_exact &= condition.is_exact;
    for (const clf_fact *fact = condition.first; is_possible && fact != condition.end;
         fact = fact->next) {
        is_possible = clf_learn(solver, &path->facts, &fact->form);
        path->is_exact &= clf_form_is_free(solver, &fact->form);
        if (path->is_exact) {
            clf_form reduced = clf_inequality_reduce(&fact->form);
            path->conditions = clf_facts_push(solver, path->conditions, &reduced);
        }
    }
    return is_possible;
}

/* The bit that is set if `a + gap <= b`. */
static clf_value test_order(clf_interpreter *run, const clf_form *a, const clf_form *b, int gap) {
    clf_form difference;
    if (!clf_form_add(a, -1, b, &difference) || !clf_form_shift(&difference, gap, &difference))
        return any_flag(run);
    difference = clf_form_fold(&run->solver, &difference);
    return clf_test(run, &difference);
}

static clf_value test_signed(clf_interpreter *run, uint32_t a, uint32_t b, int gap) {
    clf_form first, second;
    clf_read_number(run, a, true, &first);
    clf_read_number(run, b, true, &second);
    return test_order(run, &first, &second, gap);
}

/* As unsigned, a negative number is greater than any other. So `(uint)x < w` tests both ends. */
static clf_value test_unsigned(clf_interpreter *run, uint32_t a, uint32_t b, int gap) {
    const clf_form zero = {0};
    unsigned width = clf_width_of(run, a);
    clf_form first, second;
    if (clf_fit_type(run, &run->values[a].form, width, false, &first) &&
        clf_fit_type(run, &run->values[b].form, width, false, &second))
        return test_order(run, &first, &second, gap);
    clf_read_number(run, a, true, &first);
    clf_read_number(run, b, true, &second);
    clf_value is_ordered = test_order(run, &first, &second, gap);
    if (clf_tight_least(&run->solver, &second) >= 0) {
        clf_value is_natural = test_order(run, &zero, &first, 0);
        return clf_flag_and(run, &is_natural, &is_ordered);
    }
    if (clf_tight_least(&run->solver, &first) >= 0) {
        clf_value is_negative = test_order(run, &second, &zero, 1);
        return clf_flag_or(run, &is_negative, &is_ordered);
    }
    return any_flag(run);
}

/* A loop that runs until two numbers are equal is guessed to end when they first meet. */
static clf_value guess_equal(clf_interpreter *run, const clf_form *difference) {
    const clf_form zero = {0};
    return clf_form_factor(difference, run->guessing) > 0 ? test_order(run, &zero, difference, 0)
                                                          : test_order(run, difference, &zero, 0);
}

static clf_value test_equal(clf_interpreter *run, uint32_t a, uint32_t b) {
    const clf_form zero = {0};
    const clf_value *first = &run->values[a], *second = &run->values[b];
    if (first->when && clf_forms_equal(&second->form, &zero))
        return clf_flag_not(run, first);
    if (second->when && clf_forms_equal(&first->form, &zero))
        return clf_flag_not(run, second);
    unsigned width = clf_width_of(run, a);
    clf_form difference, x = zero, y = zero;
    bool has_difference =
        clf_form_add_wrapping(&first->form, -1, &second->form, width, &difference);
    if (has_difference && run->guessing && clf_form_factor(&difference, run->guessing))
        return guess_equal(run, &difference);
    if (!has_difference || !clf_fit_type(run, &difference, width, true, &x)) {
        clf_read_number(run, a, true, &x);
        clf_read_number(run, b, true, &y);
    }
    clf_value is_at_most = test_order(run, &x, &y, 0), is_at_least = test_order(run, &y, &x, 0);
    return clf_flag_and(run, &is_at_most, &is_at_least);
}

/* Where two arrays lie, beside each other, differs from tile to tile. */
static bool can_compare_pointers(clf_interpreter *run, uint64_t a, uint64_t b) {
    uint64_t arrays = (a | b) & run->arrays & ~run->null_arrays;
    bool is_mixed = (a | b) & CLF_POINTS_ANYWHERE || arrays & (arrays - 1);
    if (is_mixed && !run->guessing)
        run->footprint->obstacle = "it compares pointers into different arrays";
    return a == b && !(a & (a - 1)) && a < CLF_POINTS_ELSEWHERE;
}

static clf_value compare_pointers(clf_interpreter *run, const clf_instruction *instruction) {
    const clf_value *a = &run->values[instruction->a], *b = &run->values[instruction->b];
    uint64_t nulls = run->null_arrays | CLF_POINTS_NOWHERE;
    bool is_equality = instruction->opcode == CLF_OP_EQ || instruction->opcode == CLF_OP_NE;
    bool is_a_null = !(a->objects & ~nulls), is_b_null = !(b->objects & ~nulls);
    if (is_a_null != is_b_null) {
        uint64_t other = is_a_null ? b->objects : a->objects;
        return is_equality && !(other & (nulls | CLF_POINTS_ELSEWHERE | CLF_POINTS_ANYWHERE))
                   ? clf_value_of(clf_form_constant(0))
                   : any_flag(run);
    }
    if (is_a_null ? !is_equality : !can_compare_pointers(run, a->objects, b->objects))
        return any_flag(run);
    bool is_strict = instruction->opcode == CLF_OP_ULT || instruction->opcode == CLF_OP_SLT;
    return is_equality ? test_equal(run, instruction->a, instruction->b)
                       : test_signed(run, instruction->a, instruction->b, is_strict);
}

clf_value clf_compare_values(clf_interpreter *run, const clf_instruction *instruction) {
    uint32_t a = instruction->a, b = instruction->b;
    clf_opcode opcode = instruction->opcode;
    clf_value flag;
    if (!run->slice->instructions[a].width)
        flag = compare_pointers(run, instruction);
    else if (opcode == CLF_OP_EQ || opcode == CLF_OP_NE)
        flag = test_equal(run, a, b);
    else if (opcode == CLF_OP_SLT || opcode == CLF_OP_SLE)
        flag = test_signed(run, a, b, opcode == CLF_OP_SLT);
    else
        flag = test_unsigned(run, a, b, opcode == CLF_OP_ULT);
    return opcode == CLF_OP_NE ? clf_flag_not(run, &flag) : flag;
}
