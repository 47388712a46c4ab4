#include "kernel/slices.h"

#include "analysis/slice_format.h"
#include "base/text.h"
#include "device/device.h"
#include "kernel/slicing/process.h"
#include "kernel/slicing/variant.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

#define MAX_SECONDS 20

/* The work of one call. */
typedef struct {
    const clf_program_source *source;
    const clf_signature *signature;
    clf_slices *slices;
    clf_tools tools;

    /* Each variant that has been tried, and whether it gave a slice. */
    clf_key variants[CLF_MAX_DEVICES];
    bool is_sliced[CLF_MAX_DEVICES];
    unsigned variant_count;
    uint64_t hashes[CLF_MAX_DEVICES]; /* Of each slice. */
} slicing;

/* Returns false. */
__attribute__((format(printf, 2, 3))) static bool obstruct(const slicing *s, const char *format,
                                                           ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(s->slices->obstacle, sizeof s->slices->obstacle, format, arguments);
    va_end(arguments);
    return false;
}

static char *run_slicer(const slicing *s, const clf_variant *variant, size_t *size) {
    const char *arguments[3 + CLF_MAX_VARIANT_OPTIONS + 1] = {s->tools.slicer, s->tools.clang,
                                                              s->signature->name};
    memcpy(arguments + 3, variant->options, sizeof variant->options);
    char *output = clf_process_run(arguments, variant->text,
                                   (clf_process_limits){MAX_SECONDS, CLF_MAX_SLICE_BYTES}, size);
    if (!output && errno == ETIMEDOUT)
        obstruct(s, "clang and clfleet-slicer took more than %d s", MAX_SECONDS);
    else if (!output)
        obstruct(s, "%s can't be run (%s)", s->tools.slicer, strerror(errno));
    return output;
}

/* Another device's macros can give a kernel other parameters. */
static bool fits_signature(const clf_slice *slice, const clf_signature *signature) {
    bool fits = slice->parameter_count == signature->count;
    unsigned pointers = 0;
    for (unsigned i = 0; i < signature->count; i++)
        pointers += signature->parameters[i].kind != CLF_PARAMETER_VALUE;
    for (uint32_t i = 0; fits && i < slice->object_count; i++) {
        const clf_object *object = &slice->objects[i];
        if (object->kind == CLF_OBJECT_LOCAL_VARIABLE)
            continue;
        pointers--;
        fits = signature->parameters[object->parameter].kind ==
               (object->kind == CLF_OBJECT_ARRAY ? CLF_PARAMETER_ARRAY : CLF_PARAMETER_LOCAL);
    }
    for (uint32_t i = 0; fits && i < slice->instruction_count; i++) {
        const clf_instruction *scalar = &slice->instructions[i];
        if (scalar->opcode == CLF_OP_SCALAR)
            fits = signature->parameters[scalar->a].kind == CLF_PARAMETER_VALUE &&
                   (size_t)scalar->number + scalar->width / 8U <=
                       signature->parameters[scalar->a].size;
    }
    return fits && pointers == 0;
}

/* Takes the slice, and keeps it unless another device has the same. */
static bool add_slice(slicing *s, clf_slice *slice, uint64_t hash) {
    bool fits = fits_signature(slice, s->signature), is_new = fits;
    for (unsigned i = 0; i < s->slices->count; i++)
        is_new &= s->hashes[i] != hash;
    if (is_new) {
        s->hashes[s->slices->count] = hash;
        s->slices->slices[s->slices->count++] = slice;
    } else {
        free(slice);
    }
    return fits || obstruct(s, "its parameters are not the same for every compiler");
}

/* Sets `*is_lasting` if another run of the slicer would give the same. */
static bool take_output(slicing *s, const char *output, size_t size, bool *is_lasting) {
    clf_slice_header header;
    if (size <= sizeof header)
        return obstruct(s, "%s crashed: install clfleet and clang again", s->tools.slicer);
    memcpy(&header, output, sizeof header);
    clf_slice *slice = clf_slice_read(output, size);
    *is_lasting = slice != NULL;
    if (slice)
        return add_slice(s, slice, clf_hash(0, output, size));
    if (memcmp(header.format, CLF_SLICE_FORMAT, sizeof header.format) != 0 ||
        header.outcome == CLF_SLICER_SLICE)
        return obstruct(s, "%s is damaged or of another version: install clfleet again",
                        s->tools.slicer);
    *is_lasting = header.outcome != CLF_SLICER_FAILURE;
    return obstruct(s, "%.*s", (int)(size - sizeof header), output + sizeof header);
}

static bool slice_variant(slicing *s, const clf_variant *variant) {
    clf_key key = clf_key_add(clf_key_add(s->tools.key, CLF_SLICE_FORMAT), s->signature->name);
    key = clf_key_add(key, variant->text);
    for (const char *const *option = variant->options; *option; option++)
        key = clf_key_add(key, *option);
    for (unsigned i = 0; i < s->variant_count; i++)
        if (clf_keys_equal(s->variants[i], key))
            return s->is_sliced[i];

    size_t size = 0;
    char *cached = s->source->incomplete ? NULL : clf_cache_load(key, &size);
    char *output = cached ? cached : run_slicer(s, variant, &size);
    bool is_lasting = false, ok = output && take_output(s, output, size, &is_lasting);
    if (is_lasting && !cached && !s->source->incomplete)
        clf_cache_store(key, output, size);
    free(output);
    s->variants[s->variant_count] = key;
    return s->is_sliced[s->variant_count++] = ok;
}

/* A device whose own compiler finds an error in the source, such as an #error or a double, never
 * runs the kernel. That is kept on disk too, so that the device need not start again. */
static bool cannot_build(const slicing *s, clf_device *device) {
    clf_key key = clf_key_add(clf_program_key(device, s->source), "rejected");
    size_t size;
    void *known = s->source->incomplete ? NULL : clf_cache_load(key, &size);
    bool is_rejected = known != NULL;
    free(known);
    if (is_rejected)
        return true;
    clf_error *error = NULL;
    free(clf_signature_get(device, s->source, s->signature->name, &error));
    is_rejected =
        error && clf_error_code(error) == CLF_ERROR_BUILD && strstr(clf_error_log(error), "error:");
    clf_error_release(error);
    if (is_rejected && !s->source->incomplete)
        clf_cache_store(key, "", 1);
    return is_rejected;
}

static bool slice_for_devices(slicing *s, clf_fleet *fleet) {
    clf_error *error = NULL;
    clf_driver_macros macros = {.names = json_object()};
    bool is_left[CLF_MAX_DEVICES] = {false};
    bool ok = clf_allocated(macros.names, &error) &&
              clf_find_driver_macros(s->source->text, &macros, &error);
    for (unsigned i = 0; ok && i < fleet->device_count; i++) {
        if (!fleet->devices[i].selected)
            continue;
        clf_variant variant;
        ok = clf_variant_make(&variant, &fleet->devices[i], s->source, &macros, &s->tools, &error);
        is_left[i] = ok && !slice_variant(s, &variant);
        clf_variant_clear(&variant);
    }
    if (error)
        obstruct(s, "%s", clf_error_message(error));
    clf_error_release(error);
    json_decref(macros.names);
    for (unsigned i = 0; ok && s->slices->count && i < fleet->device_count; i++)
        ok = !is_left[i] || cannot_build(s, &fleet->devices[i]);
    return ok;
}

/* Some drivers add options from the environment to every build, where no slice would show them. */
static const char *find_hidden_options(void) {
    static const char *const variables[] = {"POCL_EXTRA_BUILD_FLAGS", "AMD_OCL_BUILD_OPTIONS",
                                            "AMD_OCL_BUILD_OPTIONS_APPEND",
                                            "OCLGRIND_BUILD_OPTIONS"};
    static const char *const telling[] = {"-D", "-U", "-I", "-include", "-cl-std"};
    for (size_t i = 0; i < CLF_COUNT(variables); i++) {
        const char *options = getenv(variables[i]);
        for (size_t j = 0; options && j < CLF_COUNT(telling); j++)
            if (strstr(options, telling[j]))
                return variables[i];
    }
    return NULL;
}

void clf_slices_get(clf_fleet *fleet, const clf_program_source *source,
                    const clf_signature *signature, clf_slices *slices) {
    *slices = (clf_slices){.obstacle = "no device is selected"};
    slicing s = {.source = source, .signature = signature, .slices = slices};
    const char *missing = clf_tools_find(&s.tools), *variable = find_hidden_options();
    if (missing)
        obstruct(&s, "%s", missing);
    else if (variable)
        obstruct(&s, "%s may change its source: give those options with the kernel", variable);
    else if (!slice_for_devices(&s, fleet))
        clf_slices_clear(slices);
    if (slices->count)
        *slices->obstacle = 0;
}

void clf_slices_clear(clf_slices *slices) {
    while (slices->count)
        free(slices->slices[--slices->count]);
}
