#include "kernel/slicing/variant.h"

#include "base/text.h"
#include "device/device.h"
#include "device/macro_probe.h"
#include "kernel/slicing/process.h"

#include <string.h>

#define MAX_INCLUDE_ROUNDS 8

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Such an option changes what a source means. Only clfleet itself passes on -D and -I. */
static bool is_for_clang(const char *option) {
    return starts_with(option, "-cl-std=") ||
           strcmp(option, "-cl-single-precision-constant") == 0 ||
           (starts_with(option, "-I") && option[2]);
}

/* Such an option changes at most how floats round, and which macros are predefined. */
static bool is_harmless(const char *option) {
    return starts_with(option, "-cl-") || starts_with(option, "-W") || starts_with(option, "-O") ||
           starts_with(option, "-DCLF_") || strcmp(option, "-w") == 0 || strcmp(option, "-g") == 0;
}

/* Sets the variant's options, and those with which the device is asked for its macros. */
static bool sort_options(clf_variant *variant, const clf_traits *device, bool has_doubles,
                         char *for_probe, clf_error **error) {
    const char **next = variant->options;
    *next++ = device->has_wide_ids ? "--target=spir64" : "--target=spir";
    if (has_doubles && !device->has_f64) {
        *next++ = "-Xclang";
        *next++ = "-cl-ext=-cl_khr_fp64,-__opencl_c_fp64";
    }
    char *rest = NULL;
    for (char *word = strtok_r(variant->words.options, " ", &rest); word;
         word = strtok_r(NULL, " ", &rest)) {
        if (is_for_clang(word)) {
            *next++ = word;
        } else if (!is_harmless(word)) {
            CLF_FAIL(error, CLF_ERROR_UNSUPPORTED, "the option %s is not one of OpenCL's", word);
            return false;
        }
        if (starts_with(word, "-cl-") || starts_with(word, "-O"))
            for_probe = stpcpy(stpcpy(for_probe, " "), word);
    }
    return true;
}

static int alphabetically(const void *a, const void *b) {
    return strcmp(((const clf_probed_macro *)a)->name, ((const clf_probed_macro *)b)->name);
}

static char *ask_device(clf_device *device, json_t *names, const char *options, clf_error **error) {
    clf_probed_macro sorted[CLF_MAX_DRIVER_MACROS];
    size_t count = 0;
    const char *name;
    const json_t *is_used;
    json_object_foreach(names, name, is_used)
        sorted[count++] = (clf_probed_macro){name, json_is_true(is_used)};
    qsort(sorted, count, sizeof *sorted, alphabetically);
    return clf_probe_macros(device, sorted, count, options, error);
}

static size_t count_used(json_t *names) {
    size_t count = 0;
    for (void *at = json_object_iter(names); at; at = json_object_iter_next(names, at))
        count += json_is_true(json_object_iter_value(at));
    return count;
}

static bool write_text(clf_variant *variant, clf_device *device, json_t *names, const char *options,
                       clf_error **error) {
    bool has_macros = json_object_size(names) > 0;
    char *macros = has_macros ? ask_device(device, names, options, error) : NULL;
    if (has_macros && !macros)
        return false;
    free(variant->text);
    if (asprintf(&variant->text, "%s#line 1\n%s", macros ? macros : "", variant->words.text) < 0)
        variant->text = NULL;
    free(macros);
    return clf_allocated(variant->text, error);
}

/* Has clang put in the files that the variant includes, and adds their driver macros. */
static bool add_included_names(const clf_variant *variant, clf_driver_macros *macros,
                               const clf_tools *tools, clf_error **error) {
    const char *arguments[8 + CLF_MAX_VARIANT_OPTIONS + 1] = {
        tools->clang, "-x", "cl", "-E", "-frewrite-includes", "-cl-no-stdinc", "-w", "-"};
    memcpy(arguments + 8, variant->options, sizeof variant->options);
    size_t size;
    char *text =
        clf_process_run(arguments, variant->text, (clf_process_limits){5, 32 * CLF_MIB}, &size);
    if (!text || !size)
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED, "clang could not read the files that it includes");
    bool ok = text && size && clf_find_driver_macros(text, macros, error);
    free(text);
    return ok;
}

bool clf_variant_make(clf_variant *variant, clf_device *device, const clf_program_source *source,
                      clf_driver_macros *macros, const clf_tools *tools, clf_error **error) {
    *variant = (clf_variant){.words = *source};
    char options[sizeof source->options + 1] = "";
    if (!sort_options(variant, &device->traits, macros->has_doubles || source->incomplete, options,
                      error))
        return false;
    /* The macros in one file may decide which other is included. */
    for (int round = 0; round < MAX_INCLUDE_ROUNDS; round++) {
        size_t known = count_used(macros->names);
        if (!write_text(variant, device, macros->names, options, error) ||
            (source->incomplete && !add_included_names(variant, macros, tools, error)))
            return false;
        if (count_used(macros->names) == known)
            return true;
    }
    CLF_FAIL(error, CLF_ERROR_UNSUPPORTED, "drivers' macros choose its files more than %d deep",
             MAX_INCLUDE_ROUNDS);
    return false;
}

void clf_variant_clear(clf_variant *variant) {
    free(variant->text);
}
