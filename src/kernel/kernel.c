#include "kernel/kernel.h"

#include "base/clock.h"
#include "base/locks.h"
#include "base/text.h"
#include "kernel/files.h"
#include "source/hardware_ids.h"
#include "source/prune.h"
#include "source/rewrite.h"

#include "origin.cl.h"
#include "prelude.cl.h"
#include "runtime/log.h"

#include <string.h>
#include <unistd.h>

/* First come those with f64, the likeliest to build anything, and of those a CPU, whose driver
 * starts soonest. */
static int describer_rank(const clf_device *device) {
    return !device->selected ? 0
                             : 1 + 4 * device->traits.has_f64 + 2 * !device->identity.emulated +
                                   (device->traits.kind == CLF_DEVICE_CPU);
}

/* An error that a compiler has found in the source, the same compiler would find again. */
static bool would_repeat(const clf_fleet *fleet, const clf_error *first, const clf_device *device) {
    return first && strstr(clf_error_log(first), "error") &&
           clf_keys_equal(fleet->devices[clf_error_device(first)].driver_key, device->driver_key);
}

/* One device's compiler describes the kernel, or if it fails the next. The first error is kept. */
static clf_signature *describe(const clf_kernel *kernel, const char *name, clf_error **error) {
    clf_fleet *fleet = kernel->fleet;
    clf_signature *signature = NULL;
    clf_error *first = NULL;
    bool goes_on = true;
    for (int rank = 8; rank > 0; rank--) {
        for (unsigned i = 0; goes_on && i < fleet->device_count; i++) {
            clf_device *device = &fleet->devices[i];
            if (describer_rank(device) != rank || would_repeat(fleet, first, device))
                continue;
            signature = clf_signature_get(device, &kernel->program, name, &first);
            goes_on = !signature && clf_error_device(first) >= 0;
        }
    }
    if (signature && first)
        clf_fleet_warn(fleet, "%s; another device describes the kernel", clf_error_message(first));
    else if (first)
        clf_error_share(error, first);
    clf_error_release(first);
    return signature;
}

static bool set_options(clf_kernel *kernel, const char *path, const clf_options *options,
                        clf_error **error) {
    char *text = kernel->program.options;
    kernel->relaxed = strstr(options->flags, "-cl-fast-relaxed-math") ||
                      strstr(options->flags, "-cl-unsafe-math");
    /* PoCL counts its warnings on standard error, and nobody would see the log that has them. */
    size_t used = (size_t)snprintf(text, sizeof kernel->program.options, "%s%s", options->flags,
                                   strstr(options->flags, "-Werror") ? "" : " -w");
    if (!kernel->program.incomplete)
        return true;
    /* NVIDIA's own cache does not look at included files. */
    used += (size_t)snprintf(text + used, sizeof kernel->program.options - used,
                             " -DCLF_UNIQUE=%d_%.0f", getpid(), clf_now() * 1e9);
    if (clf_folder_options(path, options, text + used, clf_less(CLF_MAX_FLAG_BYTES, used)))
        return true;
    CLF_FAIL(error, CLF_ERROR_UNSUPPORTED,
             "where a macro names an included file, options and -I folders may take %d bytes",
             CLF_MAX_FLAG_BYTES);
    return false;
}

static bool check_array_count(const clf_signature *signature, clf_error **error) {
    unsigned arrays = 0;
    for (unsigned i = 0; i < signature->count; i++)
        arrays += signature->parameters[i].kind == CLF_PARAMETER_ARRAY;
    if (arrays > CLF_MAX_ARRAYS)
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED, "a kernel may take %d arrays, and `%s` takes %u",
                 CLF_MAX_ARRAYS, signature->name, arrays);
    return arrays <= CLF_MAX_ARRAYS;
}

/* Defines the three macros that the rewritten kernel names. */
static void write_moves(const clf_kernel *kernel, FILE *out) {
    const clf_signature *signature = kernel->signature;
    fputs("#define CLF_ALL_PARAMETERS clf_counts clf_real,", out);
    for (unsigned i = 0; i < signature->count; i++)
        if (clf_kernel_moves(kernel, i))
            fprintf(out, " CLF_PARAMETERS(%u)", i);
    fputs("\n#define CLF_ALL_ARGUMENTS 0,", out);
    for (unsigned i = 0; i < signature->count; i++)
        if (clf_kernel_moves(kernel, i))
            fputs(" CLF_ARGUMENTS", out);
    fputs("\n#define CLF_ALL_MOVES CLF_GUARD", out);
    for (unsigned i = 0, arrays = 0; i < signature->count; i++) {
        const clf_parameter *parameter = &signature->parameters[i];
        arrays += parameter->kind == CLF_PARAMETER_ARRAY;
        if (!clf_kernel_moves(kernel, i))
            continue;
        fprintf(out, " if (CLF_SHIFTED >> %u & 1) CLF_MOVE(%u, %s)", arrays - 1, i,
                parameter->name);
        if (parameter->size && strcmp(parameter->type_name, "half") != 0)
            fprintf(out, " CLF_SIZED(%u, %s, %zu)", i, parameter->name, parameter->size);
    }
    fputc('\n', out);
}

static bool slice(clf_kernel *kernel, clf_error **error) {
    clf_slices_get(kernel->fleet, &kernel->program, kernel->signature, &kernel->slices);
    bool is_known = kernel->slices.count > 0, ok = true;
    kernel->flags = is_known ? 0 : CLF_ASKS_SIZE | CLF_ASKS_OFFSET | CLF_SEES_GROUPS;
    kernel->alignment = is_known ? 1 : CLF_MAX_ALIGNMENT;
    for (unsigned i = 0; i < kernel->signature->count; i++)
        kernel->usages[i] = (clf_parameter_usage){.is_read = !is_known, .is_written = !is_known};
    for (unsigned i = 0; ok && i < kernel->slices.count; i++) {
        const clf_slice *own = kernel->slices.slices[i];
        kernel->flags |= own->flags;
        kernel->alignment = clf_max(kernel->alignment, own->alignment);
        ok = clf_add_usage(own, kernel->usages);
    }
    return clf_allocated(ok ? kernel : NULL, error);
}

const char *clf_kernel_why_unsplittable(const clf_kernel *kernel) {
    if (kernel->names_hardware_ids)
        return "it reads its group from the hardware: use get_group_id";
    return kernel->flags & CLF_CHANGES_GLOBAL ? "it changes a variable at program scope" : NULL;
}

static bool prepare(clf_kernel *kernel, const clf_token *tokens, clf_error **error) {
    static const clf_insertions insertions = {"CLF_ALL_PARAMETERS ", "CLF_ALL_ARGUMENTS ",
                                              "CLF_ALL_MOVES "};
    const clf_signature *signature = kernel->signature;
    kernel->names_hardware_ids = !kernel->slices.count && clf_names_hardware_ids(tokens);
    kernel->moves = signature->count && clf_can_rewrite(tokens, signature->name);
    clf_text text;
    if (!clf_text_open(&text, error))
        return false;
    fputs(prelude_source, text.file);
    write_moves(kernel, text.file);
    if (kernel->moves)
        clf_rewrite(tokens, signature->name, &insertions, text.file);
    else
        fputs(tokens->text, text.file);
    char *keyed = clf_text_close(&text, true, error);
    if (!keyed)
        return false;
    /* This text is a key to stored speeds, so prelude.cl must stay as it is, to the byte. What a
     * kernel needs besides goes in afterwards. */
    kernel->hash = clf_key_add(clf_key_add((clf_key){0}, keyed), signature->name).low;
    if (asprintf(&kernel->text, "%s%s%s", prelude_source, origin_source,
                 keyed + strlen(prelude_source)) < 0)
        kernel->text = NULL;
    free(keyed);
    kernel->program.text = kernel->text;
    return clf_allocated(kernel->text, error);
}

/* The #line directives have the paths that the files were found by. */
static uint64_t identify(const char *source, const char *name, const char *flags) {
    uint64_t hash = clf_hash(clf_hash(0, name, strlen(name)), flags, strlen(flags));
    for (const char *line = source, *end; *line; line = end + (*end != 0)) {
        end = strchrnul(line, '\n');
        if (strncmp(line, "#line ", 6) != 0)
            hash = clf_hash(hash, line, (size_t)(end - line));
    }
    return hash;
}

/* The source is first built untouched, so that a log shows only what the user wrote. */
static bool digest(clf_kernel *kernel, const char *name, clf_error **error) {
    kernel->program.text = kernel->source;
    if (!kernel->signature)
        kernel->signature = describe(kernel, name, error);
    if (!kernel->signature || !check_array_count(kernel->signature, error) ||
        (!kernel->program.incomplete && !clf_prune(kernel->source, kernel->signature->name, error)))
        return false;
    kernel->identity = identify(kernel->source, kernel->signature->name, kernel->program.options);
    clf_token *tokens = clf_tokenise(kernel->source, error);
    bool ok = tokens && slice(kernel, error) && prepare(kernel, tokens, error);
    free(tokens);
    return ok;
}

static bool load(clf_kernel *kernel, const char *path, const char *source, const char *name,
                 const clf_options *options, clf_error **error) {
    bool complete = true;
    kernel->source = clf_read_kernel(path, source, options, &complete, error);
    kernel->program.incomplete = !complete;
    return kernel->source && set_options(kernel, path, options, error) &&
           digest(kernel, name, error);
}

const char *clf_kernel_files(const char *source) {
    return strstr(source, "\n#line ");
}

/* The new definitions go after those of the -D options. */
static char *redefine(const char *source, const clf_defines *defines, clf_error **error) {
    const char *file = clf_kernel_files(source);
    clf_text text;
    if (!clf_text_open(&text, error))
        return NULL;
    fwrite(source, 1, (size_t)(file - source), text.file);
    const char *macro;
    const json_t *value;
    json_object_foreach((clf_defines *)defines, macro, value)
        fprintf(text.file, "#undef %s\n#define %s %s /**/\n", macro, macro,
                json_string_value(value));
    fputs(file, text.file);
    return clf_text_close(&text, true, error);
}

const clf_kernel *clf_kernel_specialize(clf_kernel *kernel, const clf_defines *defines,
                                        clf_error **error) {
    for (const clf_kernel *known = kernel->specializations; known;
         known = known->next_specialization)
        if (json_equal(known->defines, defines))
            return known;
    clf_kernel *specialization = malloc(sizeof *specialization);
    if (!clf_allocated(specialization, error))
        return NULL;
    *specialization = (clf_kernel){.references = 1,
                                   .fleet = kernel->fleet,
                                   .memo.lock = CLF_BRIEF_LOCK,
                                   .relaxed = kernel->relaxed,
                                   .program = kernel->program,
                                   .source = redefine(kernel->source, defines, error),
                                   .defines = json_deep_copy(defines)};
    if (!specialization->source || !clf_allocated(specialization->defines, error) ||
        !digest(specialization, kernel->signature->name, error)) {
        clf_kernel_drop(specialization);
        return NULL;
    }
    while (!atomic_compare_exchange_weak(&kernel->specializations,
                                         &specialization->next_specialization, specialization))
        continue;
    return specialization;
}

static clf_kernel *allocate(clf_fleet *fleet, clf_error **error) {
    clf_kernel *kernel = calloc(1, sizeof *kernel);
    if (!clf_allocated(kernel, error))
        return NULL;
    kernel->references = 1;
    kernel->memo = (clf_memo){.lock = CLF_BRIEF_LOCK};
    kernel->fleet = clf_fleet_retain(fleet);
    return kernel;
}

clf_kernel *clf_kernel_from_signature(clf_fleet *fleet, const char *source, const char *flags,
                                      clf_signature *signature, clf_error **error) {
    clf_kernel *kernel = allocate(fleet, error);
    if (!kernel) {
        free(signature);
        return NULL;
    }
    kernel->signature = signature;
    kernel->source = strdup(source);
    if (clf_allocated(kernel->source, error) &&
        set_options(kernel, NULL, &(clf_options){.flags = (char *)flags}, error) &&
        digest(kernel, signature->name, error))
        return kernel;
    clf_kernel_release(kernel);
    return NULL;
}

static clf_kernel *new_kernel(clf_fleet *fleet, const char *path, const char *source,
                              const char *name, const char *options_text, clf_error **error) {
    clf_kernel *kernel = clf_given(fleet, "fleet", error) ? allocate(fleet, error) : NULL;
    if (!kernel)
        return NULL;
    clf_options options;
    bool ok = clf_options_parse(&options, options_text ? options_text : "", error) &&
              load(kernel, path, source, name && *name ? name : NULL, &options, error);
    clf_options_clear(&options);
    if (ok)
        return kernel;
    clf_kernel_release(kernel);
    return NULL;
}

clf_kernel *clf_kernel_from_file(clf_fleet *fleet, const char *path, const char *name,
                                 const char *options, clf_error **error) {
    return clf_given(path, "path", error) ? new_kernel(fleet, path, NULL, name, options, error)
                                          : NULL;
}

clf_kernel *clf_kernel_from_source(clf_fleet *fleet, const char *source, const char *name,
                                   const char *options, clf_error **error) {
    return clf_given(source, "source", error)
               ? new_kernel(fleet, NULL, source, name, options, error)
               : NULL;
}

clf_kernel *clf_kernel_retain(clf_kernel *kernel) {
    atomic_fetch_add(&kernel->references, 1);
    return kernel;
}

static void free_kernel(clf_kernel *kernel) {
    clf_memo_clear(&kernel->memo);
    clf_slices_clear(&kernel->slices);
    json_decref(kernel->defines);
    free(kernel->signature);
    free(kernel->source);
    free(kernel->text);
    free(kernel);
}

void clf_kernel_drop(clf_kernel *kernel) {
    if (atomic_fetch_sub(&kernel->references, 1) > 1)
        return;
    for (clf_kernel *specialization = kernel->specializations, *next; specialization;
         specialization = next) {
        next = specialization->next_specialization;
        free_kernel(specialization);
    }
    free_kernel(kernel);
}

void clf_kernel_release(clf_kernel *kernel) {
    if (!kernel)
        return;
    clf_fleet *fleet = kernel->fleet;
    clf_kernel_drop(kernel);
    clf_fleet_release(fleet);
}
