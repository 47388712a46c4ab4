#include "source/log.h"

#include "base/text.h"

#include <string.h>

#define UNNAMED "<kernel>:"
#define DIRECTIVE "#line "

/* Each takes a pass over the text, and nobody reads more. */
#define MAX_PLACES 256

static void put_unquoted(FILE *out, const char *name) {
    while (*name && !strchr("\"\n", *name)) {
        bool is_octal = *name == '\\' && strspn(name + 1, "01234567") >= 3;
        fputc(is_octal ? (name[1] - '0') * 64 + (name[2] - '0') * 8 + (name[3] - '0') : *name, out);
        name += is_octal ? 4 : 1;
    }
}

/* Each of our directives is true of the lines after it, whether or not an #if hid it. */
static void put_place(FILE *out, const char *text, unsigned long wanted) {
    const char *name = "<kernel>";
    unsigned long line = 1;
    for (const char *end; wanted-- > 1 && (end = strchr(text, '\n')); text = end + 1) {
        line++;
        if (strncmp(text, DIRECTIVE, strlen(DIRECTIVE)) != 0)
            continue;
        char *rest;
        line = strtoul(text + strlen(DIRECTIVE), &rest, 10);
        name = strncmp(rest, " \"", 2) == 0 ? rest + 2 : name;
    }
    put_unquoted(out, name);
    fprintf(out, ":%lu", line);
}

char *clf_relocate_log(const char *log, const char *text) {
    clf_text out;
    if (!clf_text_open(&out, NULL))
        return NULL;
    const char *place;
    for (int count = 0; count < MAX_PLACES && (place = strstr(log, UNNAMED)); count++) {
        char *rest;
        fwrite(log, 1, (size_t)(place - log), out.file);
        put_place(out.file, text, strtoul(place + strlen(UNNAMED), &rest, 10));
        log = rest;
    }
    fputs(log, out.file);
    return clf_text_close(&out, true, NULL);
}
