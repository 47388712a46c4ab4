#include "analysed.h"

#include <stdio.h>

static clf_signature *signature_of(const kernel_tree *tree) {
    unsigned count = FIRST_ARRAY + tree->array_count;
    clf_signature *signature = calloc(1, sizeof *signature + count * sizeof(clf_parameter));
    if (!signature)
        abort();
    signature->name[0] = 'k';
    signature->count = count;
    for (unsigned i = 0; i < count; i++) {
        const variable *v = &tree->variables[i];
        data_type type = v->self->type;
        signature->parameters[i] = (clf_parameter){
            .kind = type.is_pointer ? CLF_PARAMETER_ARRAY : CLF_PARAMETER_VALUE,
            .is_const = v->is_const,
            .type = public_type(type),
            .components = type.lanes,
            .size = bytes_of(type),
        };
        snprintf(signature->parameters[i].name, CLF_MAX_NAME, "%s", v->name);
    }
    return signature;
}

bool slice_sample(clf_fleet *fleet, const sample *s, analysed *a) {
    clf_signature *signature = signature_of(&s->tree);
    clf_slices_get(fleet, &(clf_program_source){.text = s->source}, signature, &a->slices);
    free(signature);
    if (!a->slices.count)
        print_error("It can't be analysed, since %s.\n", a->slices.obstacle);
    return a->slices.count;
}

void describe_call(const sample *s, analysed *a) {
    a->call = (clf_call){
        .dimensions = s->tree.dimensions,
        .argument_count = FIRST_ARRAY + s->tree.array_count,
        .arguments = a->arguments,
        .slice_count = a->slices.count,
        .slices = (const clf_slice *const *)a->slices.slices,
    };
    memcpy(a->call.global, s->launch.global, sizeof a->call.global);
    memcpy(a->call.offset, s->launch.offset, sizeof a->call.offset);
    memcpy(a->call.local, s->launch.local, sizeof a->call.local);
    for (unsigned i = 0; i < FIRST_ARRAY; i++)
        a->arguments[i] = (clf_call_argument){.value = &s->launch.values[i],
                                              .bytes = bytes_of(s->tree.variables[i].self->type)};
    for (unsigned i = 0; i < s->tree.array_count; i++)
        a->arguments[FIRST_ARRAY + i] = (clf_call_argument){.is_null = s->launch.is_null[i]};
}
