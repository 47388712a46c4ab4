#include "stats_print.h"

#include "numbers.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static const struct {
    const char *name;
    clf_statistic which;
} statistics[] = {
    {"count", CLF_STAT_COUNT},   {"min", CLF_STAT_MIN},       {"max", CLF_STAT_MAX},
    {"argmin", CLF_STAT_ARGMIN}, {"argmax", CLF_STAT_ARGMAX}, {"sum", CLF_STAT_SUM},
    {"mean", CLF_STAT_MEAN},     {"std", CLF_STAT_STD},
};

static numeral json_or_text(double value, bool as_json) {
    numeral plain = real_text(value), quoted;
    g_snprintf(quoted.text, sizeof quoted.text, "\"%s\"", plain.text);
    return as_json && !isfinite(value) ? quoted : plain;
}

/* Of high * 2^64 + low. */
static numeral wide_text(int64_t high, uint64_t low) {
    uint64_t top = high < 0 ? ~(uint64_t)high + !low : (uint64_t)high;
    uint64_t bottom = high < 0 ? -low : low;
    uint64_t parts[] = {top >> 32, top & UINT32_MAX, bottom >> 32, bottom & UINT32_MAX};
    numeral result = {{0}};
    char *end = result.text;
    do {
        uint64_t rest = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
            rest = rest << 32 | parts[i];
            parts[i] = rest / 10;
            rest %= 10;
        }
        *end++ = (char)('0' + rest);
    } while (parts[0] | parts[1] | parts[2] | parts[3]);
    *end = high < 0 ? '-' : '\0';
    g_strreverse(result.text);
    return result;
}

static numeral text_of(const stats_results *results, clf_statistic which, bool as_json) {
    const clf_summary *summary = results->summary;
    bool is_float = results->type == CLF_F32 || results->type == CLF_F64;
    bool is_whole = which & (CLF_STAT_COUNT | CLF_STAT_ARGMIN | CLF_STAT_ARGMAX) ||
                    (!is_float && !(which & (CLF_STAT_MEAN | CLF_STAT_STD)));
    int64_t high, negative;
    uint64_t low;
    double real = NAN;
    if (!is_whole) {
        /* As numpy.nanmin has it, the least of nothing but NaN is NaN. */
        if (clf_summary_get(summary, which, CLF_F64, &real, NULL) || !results->is_empty)
            return json_or_text(real, as_json);
    } else if (which == CLF_STAT_SUM && clf_summary_wide_sum(summary, &high, &low, NULL)) {
        return wide_text(high, low);
    } else if (clf_summary_get(summary, which, CLF_U64, &low, NULL)) {
        return wide_text(0, low);
    } else if (clf_summary_get(summary, which, CLF_I64, &negative, NULL)) {
        return wide_text(-1, (uint64_t)negative);
    }
    return as_json ? (numeral){"null"} : (numeral){"none"};
}

/* Jansson's integers have 64 bits and a sign, so the JSON is written here. */
static void print_json(const stats_results *results) {
    for (size_t i = 0; i < G_N_ELEMENTS(statistics); i++) {
        numeral value = text_of(results, statistics[i].which, true);
        printf("%s\n  \"%s\": %s", i ? "," : "{", statistics[i].name, value.text);
    }
    for (size_t i = 0; i < results->bins; i++)
        printf("%s%" PRIu64, i ? ", " : ",\n  \"histogram\": [", results->counts[i]);
    puts(results->bins ? "]\n}" : "\n}");
}

static void print_text(const stats_results *results) {
    for (size_t i = 0; i < G_N_ELEMENTS(statistics); i++) {
        numeral value = text_of(results, statistics[i].which, false);
        printf("%-7s %s\n", statistics[i].name, value.text);
    }
    if (results->bins)
        printf("\n%-24s %-24s %s\n", "from", "to", "count");
    for (size_t i = 0; i < results->bins; i++) {
        numeral from = real_text(results->edges[i]);
        numeral to = real_text(results->edges[i + 1]);
        printf("%-24s %-24s %" PRIu64 "\n", from.text, to.text, results->counts[i]);
    }
}

bool print_stats(const stats_results *results, bool as_json, GError **error) {
    (as_json ? print_json : print_text)(results);
    return flush_output(error);
}
