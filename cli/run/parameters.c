#include "run/parameters.h"

#include "numbers.h"
#include "run/values.h"

static clf_parameter_kind kind_needed(given_kind kind) {
    return kind == GIVEN_ARG         ? CLF_PARAMETER_VALUE
           : kind == GIVEN_LOCAL_MEM ? CLF_PARAMETER_LOCAL
                                     : CLF_PARAMETER_ARRAY;
}

static bool ask_for(const run_parameter *parameter, const char *fault, GError **error) {
    static const struct {
        const char *before, *after, *options, *value;
    } spellings[] = {[CLF_PARAMETER_ARRAY] = {"", " *", "--in, --out or --inout", "FILE"},
                     [CLF_PARAMETER_VALUE] = {"", "", "--arg", "VALUE"},
                     [CLF_PARAMETER_LOCAL] = {"__local ", " *", "--local-mem", "BYTES"}};
    return FAIL_USAGE(error, "the parameter `%s` (%s%s%s) %s: give it with %s %s=%s",
                      parameter->name, spellings[parameter->kind].before, parameter->type_name,
                      spellings[parameter->kind].after, fault, spellings[parameter->kind].options,
                      *parameter->name ? parameter->name : parameter->position,
                      spellings[parameter->kind].value);
}

bool find_parameter(const clf_kernel *kernel, const char *given, unsigned *index, GError **error) {
    g_autofree char *name = g_strstrip(g_strndup(given, strcspn(given, "=")));
    clf_error *cause = NULL;
    if (clf_kernel_find_parameter(kernel, name, index, &cause))
        return true;
    adopt_failure(error, cause);
    return false;
}

static bool record(run_parameter *parameter, given_kind kind, const char *given, GError **error) {
    if (parameter->kind != kind_needed(kind)) {
        g_autofree char *fault = g_strconcat("does not take --", given_option(kind), NULL);
        return ask_for(parameter, fault, error);
    }
    const char *equals = strchr(given, '='), *value = equals ? equals + 1 : "";
    if (parameter->given[kind] && !g_str_equal(parameter->given[kind], value))
        return FAIL_USAGE(error, "--%s is given twice for `%s`", given_option(kind),
                          parameter->name);
    parameter->given[kind] = value;
    return true;
}

static bool has_file(const run_parameter *parameter) {
    return parameter->given[GIVEN_IN] || parameter->given[GIVEN_INOUT] ||
           parameter->given[GIVEN_OUT];
}

/* Whether one parameter can't have both options. `first` is the earlier in their enumeration. */
static bool are_rivals(given_kind first, given_kind second) {
    bool lacks_files =
        first == GIVEN_SAME || first == GIVEN_NULL || second == GIVEN_SAME || second == GIVEN_NULL;
    return (lacks_files && second <= GIVEN_SHAPE) || (first == GIVEN_IN && second == GIVEN_INOUT) ||
           (first == GIVEN_INOUT && second == GIVEN_OUT) ||
           (first == GIVEN_STRIDE && second == GIVEN_GROUP_STRIDE);
}

static bool check_options(const run_parameter *parameter, GError **error) {
    const char *const *given = parameter->given;
    if (!has_file(parameter) && !given[GIVEN_SAME] && !given[GIVEN_NULL] && !given[GIVEN_ARG] &&
        !given[GIVEN_LOCAL_MEM])
        return ask_for(parameter, "is missing", error);
    for (given_kind first = 0; first < GIVEN_KINDS; first++)
        for (given_kind second = first + 1; given[first] && second < GIVEN_KINDS; second++)
            if (given[second] && are_rivals(first, second))
                return FAIL_USAGE(error, "`%s` takes --%s or --%s, not both", parameter->name,
                                  given_option(first), given_option(second));
    return !given[GIVEN_SHAPE] || !(given[GIVEN_IN] || given[GIVEN_INOUT]) ||
           FAIL_USAGE(error, "`%s` has the shape of its input, so it takes no --shape",
                      parameter->name);
}

static bool find_owner(const clf_kernel *kernel, const GArray *parameters, run_parameter *parameter,
                       GError **error) {
    const char *other = parameter->given[GIVEN_SAME];
    if (!other)
        return true;
    return find_parameter(kernel, other, &parameter->owner, error) &&
           (has_file(&g_array_index(parameters, run_parameter, parameter->owner)) ||
            FAIL_USAGE(error, "`%s` is to be the same as `%s`, which has no --in, --out or --inout",
                       parameter->name, other));
}

GArray *match_parameters(const run_request *request, const clf_kernel *kernel, GError **error) {
    g_autoptr(GArray) parameters = g_array_new(FALSE, FALSE, sizeof(run_parameter));
    for (unsigned i = 0; i < clf_kernel_parameter_count(kernel); i++) {
        run_parameter parameter = {.name = clf_kernel_parameter_name(kernel, i),
                                   .type_name = clf_kernel_parameter_type_name(kernel, i),
                                   .kind = clf_kernel_parameter_kind(kernel, i),
                                   .size = clf_kernel_parameter_size(kernel, i),
                                   .owner = i};
        parameter.has_type = clf_kernel_parameter_type(kernel, i, &parameter.type);
        g_snprintf(parameter.position, sizeof parameter.position, "%u", i);
        g_array_append_val(parameters, parameter);
    }
    for (given_kind kind = 0; kind < GIVEN_KINDS; kind++) {
        for (GStrv given = request->given[kind]; given && *given; given++) {
            unsigned index;
            if (!find_parameter(kernel, *given, &index, error) ||
                !record(&g_array_index(parameters, run_parameter, index), kind, *given, error))
                return NULL;
        }
    }
    for (guint i = 0; i < parameters->len; i++) {
        run_parameter *parameter = &g_array_index(parameters, run_parameter, i);
        if (!check_options(parameter, error) || !find_owner(kernel, parameters, parameter, error))
            return NULL;
    }
    return g_steal_pointer(&parameters);
}

bool apply_parameter(const run_parameter *parameter, clf_launch *launch, GError **error) {
    static void (*const setters[GIVEN_KINDS])(clf_launch *, const char *, size_t) = {
        [GIVEN_LOCAL_MEM] = clf_launch_local_memory,
        [GIVEN_STRIDE] = clf_launch_stride,
        [GIVEN_GROUP_STRIDE] = clf_launch_group_stride,
        [GIVEN_OFFSET] = clf_launch_offset,
    };
    const char *const *given = parameter->given;
    const char *name = *parameter->name ? parameter->name : parameter->position;
    for (given_kind kind = 0; kind < GIVEN_KINDS; kind++) {
        size_t number;
        if (!setters[kind] || !given[kind])
            continue;
        if (!parse_sizes(given[kind], &number, 1))
            return FAIL_USAGE(error, "--%s takes a whole number for `%s`, not '%s'",
                              given_option(kind), name, given[kind]);
        setters[kind](launch, name, number);
    }
    size_t halo[2] = {0, 0};
    unsigned sides = given[GIVEN_HALO] ? parse_sizes(given[GIVEN_HALO], halo, 2) : 1;
    if (!sides)
        return FAIL_USAGE(error, "--halo takes N or BEFORE,AFTER for `%s`, not '%s'", name,
                          given[GIVEN_HALO]);
    if (given[GIVEN_SPLIT] || given[GIVEN_HALO])
        clf_launch_split(launch, name, halo[0], halo[sides - 1]);
    if (given[GIVEN_NULL])
        clf_launch_null(launch, name);
    if (given[GIVEN_SUM])
        clf_launch_sum(launch, name);
    return !given[GIVEN_ARG] || apply_value(parameter, launch, error);
}
