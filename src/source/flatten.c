/* No #if is evaluated here. A file is put in wherever it is named, and the compiler skips it if
 * that place turns out to be dead. For the same reason, a file that can't be put in becomes an
 * #error. */
#include "source/flatten.h"

#include "base/sizes.h"
#include "base/text.h"

#include <limits.h>
#include <string.h>

#define MAX_INCLUDE_DEPTH 64
#define MAX_BRANCH_DEPTH 256
#define MAX_INCLUDES 16384

/* With the -D options and our own #line directives, each of which has a path. */
#define MAX_JOINED_BYTES (4 * CLF_MAX_SOURCE_BYTES)

typedef struct {
    const clf_source_file *file;
    const clf_token *next;
    const char *copied; /* The text before this has been dealt with. */
    size_t line;        /* The line that `copied` is on. */
} frame;

/* Where a file was last put in: the branch of an #if that was open at that depth, or 0. */
typedef struct {
    const clf_source_file *file;
    size_t depth, branch;
} visit;

typedef struct {
    clf_file_finder finder;
    FILE *out;
    bool complete;
    size_t includes; /* The files that have been looked for. */
    size_t bytes;    /* Of the files that have been put in. */
    frame frames[MAX_INCLUDE_DEPTH];
    size_t frame_count;
    size_t branches[MAX_BRANCH_DEPTH + 1], depth, last_branch;
    visit visits[CLF_MAX_SOURCE_FILES];
    size_t visit_count;
} flattener;

static void put_quoted(FILE *out, const char *text) {
    fputc('"', out);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        fprintf(out, *c < ' ' || *c > '~' || strchr("\"\\?", *c) ? "\\%03o" : "%c", *c);
    fputc('"', out);
}

/* Says that the next line of the output is `line` of the frame's file. */
static void put_line(const flattener *f, const frame *top, size_t line) {
    fprintf(f->out, "\n#line %zu ", line);
    put_quoted(f->out, top->file->path);
}

static void advance(const flattener *f, frame *top, const char *to, bool copies) {
    if (copies)
        fwrite(top->copied, 1, (size_t)(to - top->copied), f->out);
    for (; top->copied < to; top->copied++)
        top->line += *top->copied == '\n';
}

static void drop_directive(const flattener *f, frame *top, const clf_token *directive) {
    advance(f, top, directive->text, true);
    advance(f, top, directive->partner->text, false);
}

static visit *visit_of(flattener *f, const clf_source_file *file) {
    for (size_t i = 0; i < f->visit_count; i++)
        if (f->visits[i].file == file)
            return &f->visits[i];
    f->visits[f->visit_count] = (visit){.file = file};
    return &f->visits[f->visit_count++];
}

static void enter(flattener *f, const clf_source_file *file) {
    visit *seen = visit_of(f, file);
    *seen = (visit){file, f->depth, f->branches[f->depth]};
    f->bytes += file->bytes;
    if (file->once)
        fprintf(f->out, "#ifndef CLF_ONCE_%td\n#define CLF_ONCE_%td", seen - f->visits,
                seen - f->visits);
    frame *top = &f->frames[f->frame_count++];
    *top = (frame){file, file->tokens + 1, file->text, 1};
    put_line(f, top, 1);
    fputc('\n', f->out);
}

static void leave(flattener *f) {
    frame *top = &f->frames[--f->frame_count];
    advance(f, top, top->next->text, true);
    /* The first newline may be taken by a last backslash. */
    fputs(top->file->once ? "\n\n#endif" : "\n", f->out);
    if (f->frame_count)
        put_line(f, top - 1, top[-1].line + 1);
}

/* Headers that include each other would otherwise multiply. */
static bool is_surely_included(flattener *f, const clf_source_file *file) {
    const visit *seen = visit_of(f, file);
    return (file->once || file->guard) && seen->depth <= f->depth &&
           f->branches[seen->depth] == seen->branch;
}

/* A file may include itself, with macros that make it do something else the second time. */
static bool is_too_deep(const flattener *f, const clf_source_file *file) {
    unsigned times = 0;
    for (size_t i = 0; i < f->frame_count; i++)
        times += f->frames[i].file == file;
    return times > 1 || f->frame_count == MAX_INCLUDE_DEPTH;
}

static void replace_include(flattener *f, frame *top, const clf_token *directive, const char *name,
                            const clf_source_file *file) {
    size_t line = top->line;
    drop_directive(f, top, directive);
    if (!file || !is_surely_included(f, file)) {
        if (file && !is_too_deep(f, file)) {
            enter(f, file);
            return;
        }
        put_line(f, top, line);
        fputs("\n#error ", f->out);
        put_quoted(f->out, name);
        if (!file)
            fputs(" was not found: give its folder with -I", f->out);
        else if (f->frame_count == MAX_INCLUDE_DEPTH)
            fprintf(f->out, " is included more than %d files deep", MAX_INCLUDE_DEPTH);
        else
            fputs(" is included within itself more than once", f->out);
    }
    put_line(f, top, top->line + 1);
}

/* Looks for the file whose name starts at `opening`. Sets `*name`, to be freed, unless a macro
 * gives it. */
static bool look_up(flattener *f, const frame *top, const clf_token *opening, const char *line_end,
                    char **name, const clf_source_file **file, clf_error **error) {
    const char *text = opening->text;
    bool is_angled = *text == '<';
    size_t most = clf_min(clf_less((size_t)(line_end - text), 1), PATH_MAX);
    const char *closing =
        is_angled || *text == '"' ? memchr(text + 1, is_angled ? '>' : '"', most) : NULL;
    if (!closing) {
        f->complete = false;
        return true;
    }
    if (++f->includes > MAX_INCLUDES) {
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED, "'%s' has more than %d #include lines in all",
                 f->frames[0].file->path, MAX_INCLUDES);
        return false;
    }
    *name = strndup(text + 1, (size_t)(closing - text - 1));
    return clf_allocated(*name, error) &&
           f->finder.find(f->finder.user, is_angled ? NULL : top->file, *name, file, error);
}

static bool include(flattener *f, frame *top, const clf_token *directive, clf_error **error) {
    char *name = NULL;
    const clf_source_file *file = NULL;
    bool ok = look_up(f, top, directive + 2, directive->partner->text, &name, &file, error);
    /* The compiler has headers of its own. */
    if (ok && name && (file || *directive[2].text != '<')) {
        advance(f, top, directive->text, true);
        replace_include(f, top, directive, name, file);
    }
    free(name);
    return ok;
}

/* The compiler is not told our folders, so each __has_include of a file in them becomes 1. */
static bool answer_queries(flattener *f, frame *top, const clf_token *directive,
                           clf_error **error) {
    bool ok = true;
    for (const clf_token *token = directive; ok && token < directive->partner; token++) {
        if (!clf_token_is(token, "__has_include") || !clf_token_is(token + 1, "("))
            continue;
        char *name = NULL;
        const clf_source_file *file = NULL;
        const clf_token *query = token;
        ok = look_up(f, top, token + 2, directive->partner->text, &name, &file, error);
        while (token < directive->partner && !clf_token_is(token, ")"))
            token++;
        if (file && token < directive->partner) {
            advance(f, top, query->text, true);
            advance(f, top, token->text + 1, false);
            fputs(" 1 ", f->out);
        }
        free(name);
    }
    return ok;
}

static bool follow_branch(flattener *f, frame *top, const clf_token *directive, clf_error **error) {
    clf_conditional conditional = clf_token_conditional(directive);
    const clf_token *guard = top->file->guard;
    bool is_guard =
        guard && (directive + 2 == guard || directive->partner[1].kind == CLF_TOKEN_END);
    if (conditional == CLF_CONDITIONAL_IF && !is_guard && f->depth++ == MAX_BRANCH_DEPTH) {
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED, "'%s' nests #if more than %d deep", top->file->path,
                 MAX_BRANCH_DEPTH);
        return false;
    }
    if (!is_guard && f->depth) {
        if (conditional == CLF_CONDITIONAL_ENDIF)
            f->depth--;
        else
            f->branches[f->depth] = ++f->last_branch;
    }
    /* If the branch that ends here was dead, so were its #line directives. */
    if (conditional != CLF_CONDITIONAL_IF && f->includes) {
        advance(f, top, directive->partner->text, true);
        put_line(f, top, top->line + 1);
    }
    return true;
}

/* A file whose guard is no longer defined must be put in again. */
static void forget_guard(flattener *f, const clf_token *macro) {
    for (size_t i = 0; i < f->visit_count; i++)
        if (f->visits[i].file->guard && clf_tokens_equal(f->visits[i].file->guard, macro))
            f->visits[i].branch = 0;
}

static bool step(flattener *f, clf_error **error) {
    frame *top = &f->frames[f->frame_count - 1];
    while (top->next->kind != CLF_TOKEN_END && top->next->kind != CLF_TOKEN_DIRECTIVE)
        top->next++;
    const clf_token *directive = top->next;
    if (directive->kind == CLF_TOKEN_END) {
        leave(f);
        return true;
    }
    top->next = directive->partner + 1;
    bool may_ask = clf_token_conditional(directive) || clf_token_is_directive(directive, "define");
    if (may_ask && !answer_queries(f, top, directive, error))
        return false;
    if (clf_token_conditional(directive))
        return follow_branch(f, top, directive, error);
    if (clf_token_is_directive(directive, "include"))
        return include(f, top, directive, error);
    if (clf_token_is_pragma_once(directive))
        drop_directive(f, top, directive);
    if (clf_token_is_directive(directive, "undef"))
        forget_guard(f, directive + 2);
    return true;
}

static bool check_size(const flattener *f, const char *path, clf_error **error) {
    if (f->bytes > CLF_MAX_SOURCE_BYTES)
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED, "'%s' is longer than %zu MiB with what it includes",
                 path, CLF_MAX_SOURCE_BYTES / CLF_MIB);
    else if ((size_t)ftell(f->out) > MAX_JOINED_BYTES)
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED,
                 "'%s' is longer than %zu MiB with the #line that follows each #else and #endif",
                 path, MAX_JOINED_BYTES / CLF_MIB);
    else
        return true;
    return false;
}

char *clf_flatten(const clf_source_file *root, const char *defines, clf_file_finder finder,
                  bool *complete, clf_error **error) {
    clf_text text;
    if (!clf_text_open(&text, error))
        return NULL;
    flattener f = {
        .finder = finder, .out = text.file, .complete = true, .branches = {1}, .last_branch = 1};
    fprintf(f.out, "#line 1 \"<-D options>\"\n%s", defines);
    enter(&f, root);
    bool ok = true;
    while (ok && f.frame_count)
        ok = step(&f, error) && check_size(&f, root->path, error);
    *complete = f.complete;
    return clf_text_close(&text, ok, error);
}
