#include "ops/reduce/summary.h"

#include "base/error.h"
#include "base/sizes.h"
#include "base/type.h"
#include "ops/reduce/keys.h"
#include "ops/reduce/layout.h"
#include "runtime/tiles/accumulator.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const names[] = {"count",  "min", "max",  "argmin",
                                    "argmax", "sum", "mean", "std"};

clf_question clf_question_of(clf_type type, unsigned wanted, clf_skip skip) {
    /* A kernel adds to three digits, from that of the highest position that a term can have. */
    unsigned sum_digits = type == CLF_F64 ? 67 : type == CLF_F32 ? 11 : 4;
    unsigned square_digits = type == CLF_F64 ? 133 : type == CLF_F32 ? 20 : 6;
    unsigned locates = !!(wanted & CLF_STAT_ARGMIN) + 2U * !!(wanted & CLF_STAT_ARGMAX);
    clf_question question = {
        .type = type,
        .wanted = wanted | CLF_STAT_COUNT,
        .skip = clf_type_is_float(type) ? skip : CLF_SKIP_NOTHING,
        .extremes = locates | (!!(wanted & CLF_STAT_MIN) + 2U * !!(wanted & CLF_STAT_MAX)),
        .locates = locates,
        .sum_digits = wanted & CLF_SUMS ? sum_digits : 0,
        .square_digits = wanted & CLF_STAT_STD ? square_digits : 0,
    };
    question.record_words = CLF_WORD_SUM + question.sum_digits + question.square_digits;
    return question;
}

void clf_summary_init(clf_summary *summary, clf_question question) {
    *summary = (clf_summary){.question = question};
    memset(summary->extremes, 0xff, sizeof summary->extremes);
}

static void add_extreme(clf_summary *summary, unsigned which, uint64_t rank, uint64_t index) {
    if (rank < summary->extremes[which].rank ||
        (rank == summary->extremes[which].rank && index < summary->extremes[which].index)) {
        summary->extremes[which].rank = rank;
        summary->extremes[which].index = index;
    }
}

void clf_summary_add(clf_summary *summary, const int64_t *record, size_t elements) {
    const clf_question *question = &summary->question;
    for (unsigned i = 0; i < 2; i++) {
        const int64_t *extreme = record + (i ? CLF_WORD_MOST : CLF_WORD_LEAST);
        add_extreme(summary, i, (uint64_t)extreme[0], (uint64_t)extreme[1]);
    }
    summary->count += question->skip ? (uint64_t)record[CLF_WORD_COUNT] : elements;
    summary->has_plus_infinite |= record[CLF_WORD_PLUS_INFINITE] != 0;
    summary->has_minus_infinite |= record[CLF_WORD_MINUS_INFINITE] != 0;
    clf_exact_add(&summary->sum, record + CLF_WORD_SUM, question->sum_digits);
    clf_exact_add(&summary->squares, record + CLF_WORD_SUM + question->sum_digits,
                  question->square_digits);
}

void clf_summary_take(clf_summary *summary, FILE *to) {
    fwrite(summary, sizeof *summary, 1, to);
    clf_summary_init(summary, summary->question);
}

bool clf_summary_merge(clf_summary *summary, const void *taken, size_t bytes, clf_error **error) {
    const clf_summary *other = taken;
    if (bytes != sizeof *other ||
        memcmp(&other->question, &summary->question, sizeof other->question) != 0)
        return clf_accumulator_refuse(error);
    for (unsigned i = 0; i < 2; i++)
        add_extreme(summary, i, other->extremes[i].rank, other->extremes[i].index);
    summary->count += other->count;
    summary->has_plus_infinite |= other->has_plus_infinite;
    summary->has_minus_infinite |= other->has_minus_infinite;
    clf_exact one = clf_exact_from(1);
    clf_exact_add_product(&summary->sum, &one, &other->sum, 1);
    clf_exact_add_product(&summary->squares, &one, &other->squares, 1);
    return true;
}

/* The exponent of a sum's unit. */
static int unit_of(clf_type type) {
    return type == CLF_F64 ? -1074 : type == CLF_F32 ? -149 : 0;
}

static clf_exact exact_sum(const clf_summary *summary) {
    clf_exact sum = summary->sum;
    if (!clf_type_is_float(summary->question.type)) {
        clf_exact count = clf_exact_from(summary->count);
        clf_exact bias = clf_exact_from(clf_key_bias(summary->question.type));
        clf_exact_add_product(&sum, &count, &bias, -1);
    }
    return sum;
}

static long double sum_of(const clf_summary *summary) {
    if (summary->has_plus_infinite)
        return summary->has_minus_infinite ? NAN : INFINITY;
    if (summary->has_minus_infinite)
        return -INFINITY;
    clf_exact sum = exact_sum(summary);
    return clf_exact_scaled(&sum, unit_of(summary->question.type));
}

/* The difference is taken exactly, so it loses nothing however much cancels. */
static long double deviation_of(const clf_summary *summary) {
    if (!summary->count || summary->has_plus_infinite || summary->has_minus_infinite)
        return NAN;
    clf_exact count = clf_exact_from(summary->count), spread = {{0}};
    clf_exact_add_product(&spread, &count, &summary->squares, 1);
    clf_exact_add_product(&spread, &summary->sum, &summary->sum, -1);
    long double scaled = clf_exact_scaled(&spread, 2 * unit_of(summary->question.type));
    return sqrtl(fmaxl(scaled, 0)) / summary->count;
}

static long double value_of(const clf_summary *summary, clf_statistic which) {
    clf_type type = summary->question.type;
    switch (which) {
    case CLF_STAT_MIN:
        return clf_element_of_key(type, summary->extremes[0].rank);
    case CLF_STAT_MAX:
        return clf_element_of_key(type, ~summary->extremes[1].rank & clf_key_mask(type));
    case CLF_STAT_ARGMIN:
    case CLF_STAT_ARGMAX:
        return summary->extremes[which == CLF_STAT_ARGMAX].index;
    case CLF_STAT_SUM:
        return sum_of(summary);
    case CLF_STAT_MEAN:
        return summary->count ? sum_of(summary) / summary->count : NAN;
    case CLF_STAT_STD:
        return deviation_of(summary);
    case CLF_STAT_COUNT:
        break;
    }
    return summary->count;
}

/* Sets the mean of integers if it is whole. Rounding could hide a fraction, or be off by one. */
static bool find_whole_mean(const clf_summary *summary, long double *mean) {
    uint64_t rest = clf_exact_word(&summary->sum, 1), key = clf_exact_word(&summary->sum, 0);
    for (int bit = 0; bit < 64; bit++) {
        rest = rest << 1 | key >> 63;
        key = key << 1 | (rest >= summary->count);
        rest -= rest >= summary->count ? summary->count : 0;
    }
    if (rest || !summary->count)
        return false;
    *mean = clf_element_of_key(summary->question.type, key);
    return true;
}

static const char *name_of(clf_statistic which) {
    for (unsigned i = 0; i < CLF_COUNT(names); i++)
        if ((unsigned)which == 1U << i)
            return names[i];
    return NULL;
}

static bool check_known(const clf_summary *summary, clf_statistic which, clf_error **error) {
    if (!clf_given(summary, "summary", error))
        return false;
    if (!name_of(which))
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "%d is not one statistic", (int)which);
    else if (!(summary->question.wanted & which))
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "the launch did not ask for the %s", name_of(which));
    else if (!summary->count && !(which & (CLF_SUMS | CLF_STAT_COUNT)))
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "there is no %s of no elements", name_of(which));
    else
        return true;
    return false;
}

static bool store(long double number, clf_type type, void *value) {
    if (type == CLF_F32)
        return memcpy(value, &(float){(float)number}, sizeof(float));
    if (type == CLF_F64)
        return memcpy(value, &(double){(double)number}, sizeof(double));
    if (number != truncl(number) || number < clf_element_of_key(type, 0) ||
        number > clf_element_of_key(type, clf_key_mask(type)))
        return false;
    if (clf_type_size(type) < sizeof(uint64_t))
        return clf_store_number(type, (double)number, value);
    uint64_t bits = number < 0 ? -(uint64_t)-number : (uint64_t)number;
    return memcpy(value, &bits, sizeof bits);
}

bool clf_summary_get(const clf_summary *summary, clf_statistic which, clf_type type, void *value,
                     clf_error **error) {
    if (!check_known(summary, which, error) || !clf_given(value, "value", error))
        return false;
    if (!clf_type_check(type, error))
        return false;
    long double number = value_of(summary, which);
    if (which == CLF_STAT_MEAN && !clf_type_is_float(summary->question.type) &&
        !clf_type_is_float(type) && !find_whole_mean(summary, &number)) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "the mean is not a whole number, so %s cannot hold it",
                 clf_type_name(type));
        return false;
    }
    if (store(number, type, value))
        return true;
    CLF_FAIL(error, CLF_ERROR_ARGUMENT, "the %s is %.20Lg, which %s cannot hold", name_of(which),
             number, clf_type_name(type));
    return false;
}

bool clf_summary_wide_sum(const clf_summary *summary, int64_t *high, uint64_t *low,
                          clf_error **error) {
    if (!check_known(summary, CLF_STAT_SUM, error) || !clf_given(high, "high", error) ||
        !clf_given(low, "low", error))
        return false;
    if (clf_type_is_float(summary->question.type)) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "a wide sum is of integers, and these are %s",
                 clf_type_name(summary->question.type));
        return false;
    }
    clf_exact sum = exact_sum(summary);
    *high = (int64_t)clf_exact_word(&sum, 1);
    *low = clf_exact_word(&sum, 0);
    return true;
}

void clf_summary_release(clf_summary *summary) {
    free(summary);
}
