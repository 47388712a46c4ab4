/* What a caller may ask about a kernel's parameters. */
#include "base/text.h"
#include "kernel/kernel.h"

#include <string.h>

bool clf_kernel_required_local(const clf_kernel *kernel, size_t *local) {
    bool required = kernel && kernel->signature->required_group[0];
    if (required)
        memcpy(local, kernel->signature->required_group, sizeof kernel->signature->required_group);
    return required;
}

unsigned clf_kernel_parameter_count(const clf_kernel *kernel) {
    return kernel ? kernel->signature->count : 0;
}

static void report_unknown(const clf_signature *signature, const char *name, clf_error **error) {
    clf_text text;
    if (!clf_text_open(&text, error))
        return;
    for (unsigned i = 0; i < signature->count; i++)
        fprintf(text.file, "%s%s", i ? ", " : "", signature->parameters[i].name);
    char *names = clf_text_close(&text, true, error);
    if (names)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`%s` has no parameter `%s`; it takes (%s)",
                 signature->name, name, names);
    free(names);
}

bool clf_kernel_find_parameter(const clf_kernel *kernel, const char *name, unsigned *index,
                               clf_error **error) {
    if (!clf_given(kernel, "kernel", error) || !clf_given(name, "name", error) ||
        !clf_given(index, "index", error))
        return false;
    const clf_signature *signature = kernel->signature;
    bool is_position = !name[strspn(name, "0123456789")];
    for (unsigned i = 0; *name && i < signature->count; i++) {
        if (is_position ? strtoull(name, NULL, 10) == i
                        : strcmp(name, signature->parameters[i].name) == 0) {
            *index = i;
            return true;
        }
    }
    report_unknown(signature, name, error);
    return false;
}

const char *clf_kernel_parameter_name(const clf_kernel *kernel, unsigned index) {
    return kernel->signature->parameters[index].name;
}

const char *clf_kernel_parameter_type_name(const clf_kernel *kernel, unsigned index) {
    return kernel->signature->parameters[index].type_name;
}

clf_parameter_kind clf_kernel_parameter_kind(const clf_kernel *kernel, unsigned index) {
    return kernel->signature->parameters[index].kind;
}

size_t clf_kernel_parameter_size(const clf_kernel *kernel, unsigned index) {
    return kernel->signature->parameters[index].size;
}

bool clf_kernel_parameter_type(const clf_kernel *kernel, unsigned index, clf_type *type) {
    const clf_parameter *parameter = &kernel->signature->parameters[index];
    if (parameter->components)
        *type = parameter->type;
    return parameter->components > 0;
}
