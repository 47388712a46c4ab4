#include "analysis/form.h"

int64_t clf_form_factor(const clf_form *form, clf_symbol symbol) {
    for (unsigned i = 0; i < form->count; i++)
        if (form->symbols[i] == symbol)
            return form->factors[i];
    return 0;
}

bool clf_forms_equal(const clf_form *a, const clf_form *b) {
    bool is_equal = a->count == b->count && a->constant == b->constant;
    for (unsigned i = 0; is_equal && i < a->count; i++)
        is_equal = a->symbols[i] == b->symbols[i] && a->factors[i] == b->factors[i];
    return is_equal;
}

/* A bit is left as it is, so that true stays 1. */
static int64_t wrap(clf_wide number, unsigned width) {
    unsigned spare = width > 1 ? 64 - width : 0;
    return (int64_t)((uint64_t)number << spare) >> spare;
}

/* INT64_MIN does not count as fitting, so that any exact result can be negated. */
static bool narrow(clf_wide number, unsigned width, int64_t *narrowed) {
    *narrowed = wrap(number, width);
    return width || (number > INT64_MIN && number <= INT64_MAX);
}

/* With a width of 0 it is exact. */
static bool add(const clf_form *a, int64_t factor, const clf_form *b, unsigned width,
                clf_form *sum) {
    clf_form result = {0};
    if (!narrow(a->constant + (clf_wide)factor * b->constant, width, &result.constant))
        return false;
    for (unsigned i = 0, j = 0; i < a->count || j < b->count;) {
        bool takes_a = j == b->count || (i < a->count && a->symbols[i] <= b->symbols[j]);
        clf_symbol symbol = takes_a ? a->symbols[i] : b->symbols[j];
        clf_wide total = takes_a ? a->factors[i++] : 0;
        if (j < b->count && b->symbols[j] == symbol)
            total += (clf_wide)factor * b->factors[j++];
        int64_t narrowed;
        if (!narrow(total, width, &narrowed) || (narrowed && result.count == CLF_MAX_TERMS))
            return false;
        if (narrowed)
            clf_form_append(&result, symbol, narrowed);
    }
    *sum = result;
    return true;
}

bool clf_form_add(const clf_form *a, int64_t factor, const clf_form *b, clf_form *sum) {
    return add(a, factor, b, 0, sum);
}

bool clf_form_scale(const clf_form *form, int64_t factor, clf_form *product) {
    return add(&(clf_form){0}, factor, form, 0, product);
}

bool clf_form_shift(const clf_form *form, clf_wide addend, clf_form *sum) {
    int64_t constant;
    if (!narrow(form->constant + addend, 0, &constant))
        return false;
    *sum = *form;
    sum->constant = constant;
    return true;
}

bool clf_form_add_wrapping(const clf_form *a, int64_t factor, const clf_form *b, unsigned width,
                           clf_form *sum) {
    return add(a, factor, b, width, sum);
}

void clf_form_wrap(clf_form *form, unsigned width) {
    add(form, 0, &(clf_form){0}, width, form);
}

uint64_t clf_form_stride(const clf_form *form) {
    uint64_t stride = 0;
    for (unsigned i = 0; stride != 1 && i < form->count; i++)
        stride = clf_gcd(clf_magnitude(form->factors[i]), stride);
    return stride;
}
