#include "device/macro_probe.h"

#include "base/text.h"
#include "device/device.h"
#include "device/type_probe.h"

#include <string.h>

#define FORMAT "macros 2"
#define MAX_ANSWER_BYTES 65536

/* The kernel writes a line for each name: its value in parentheses, which protect any comma, or
 * nothing if it is not defined. */
static char *write_probe(const clf_probed_macro *macros, size_t count, clf_error **error) {
    clf_text text;
    if (!clf_text_open(&text, error))
        return NULL;
    fputs("#define CLF_QUOTE(x) #x\n#define CLF_SPELL(x) CLF_QUOTE(x)\n"
          "__constant char clf_answer[] =\n",
          text.file);
    for (size_t i = 0; i < count; i++)
        fprintf(text.file, "#ifdef %s\nCLF_SPELL((%s))\n#endif\n\"\\n\"\n", macros[i].name,
                macros[i].name);
    fprintf(text.file,
            ";\n__kernel void clf_probe(__global char *clf_out) {\n"
            "for (uint i = 0; i < sizeof clf_answer && i < %d; i++) clf_out[i] = clf_answer[i];\n"
            "}\n",
            MAX_ANSWER_BYTES);
    return clf_text_close(&text, true, error);
}

/* A macro that takes arguments spells as its own name, and PoCL's for a built-in function as a new
 * name. Either stands for what another compiler has anyway, and only has to count as defined. */
static void write_definition(FILE *out, const char *name, const char *value, size_t length) {
    if (length > strlen(CLF_POCL_PREFIX) &&
        !memcmp(value, CLF_POCL_PREFIX, strlen(CLF_POCL_PREFIX)))
        length = strlen(value = name);
    if (length == strlen(name) && memcmp(value, name, length) == 0)
        fprintf(out, "#ifndef %s\n#define %s %s\n#endif\n", name, name, name);
    else
        fprintf(out, "#undef %s\n#define %s %.*s\n", name, name, (int)length, value);
}

static char *write_directives(const clf_probed_macro *macros, size_t count, const char *answer,
                              clf_error **error) {
    clf_text text;
    if (!clf_text_open(&text, error))
        return NULL;
    size_t done = 0;
    for (const char *end; done < count && (end = strchr(answer, '\n')); answer = end + 1, done++) {
        if (macros[done].is_used && end - answer < 2)
            fprintf(text.file, "#undef %s\n", macros[done].name);
        else if (macros[done].is_used)
            write_definition(text.file, macros[done].name, answer + 1, (size_t)(end - answer) - 2);
    }
    if (done < count)
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED, "a driver's macros take more than %d bytes",
                 MAX_ANSWER_BYTES);
    return clf_text_close(&text, done == count, error);
}

static char *ask_compiler(clf_device *device, const clf_program_source *probe, clf_error **error) {
    char *answer = calloc(MAX_ANSWER_BYTES + 1, 1);
    cl_program program =
        clf_allocated(answer, error) ? clf_program_compile(device, probe, error) : NULL;
    bool ok = program && clf_run_probe(device, program, answer, MAX_ANSWER_BYTES, error);
    if (program)
        clReleaseProgram(program);
    if (ok)
        return answer;
    free(answer);
    return NULL;
}

char *clf_probe_macros(clf_device *device, const clf_probed_macro *macros, size_t count,
                       const char *options, clf_error **error) {
    char *text = write_probe(macros, count, error);
    if (!text)
        return NULL;
    clf_program_source probe = {.text = text};
    snprintf(probe.options, sizeof probe.options, "%s -w", options);
    clf_key key = clf_key_add(clf_program_key(device, &probe), FORMAT);
    size_t size = 0;
    char *answer = clf_cache_load(key, &size);
    if (!answer || answer[size - 1]) {
        free(answer);
        answer = ask_compiler(device, &probe, error);
        if (answer)
            clf_cache_store(key, answer, strlen(answer) + 1);
    }
    char *directives = answer ? write_directives(macros, count, answer, error) : NULL;
    free(answer);
    free(text);
    return directives;
}
