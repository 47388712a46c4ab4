#include "output.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void put(const void *items, size_t count, size_t size) {
    if (count)
        fwrite(items, size, count, stdout);
}

/* LLVM's destructors would only take time. */
static _Noreturn void leave(int status) {
    _exit(fflush(stdout) == 0 ? status : 1);
}

void put_slice(const clf_slice *slice) {
    clf_slice_header header = {
        .format = CLF_SLICE_FORMAT,
        .outcome = CLF_SLICER_SLICE,
        .flags = slice->flags,
        .alignment = slice->alignment,
        .parameter_count = slice->parameter_count,
        .object_count = slice->object_count,
        .instruction_count = slice->instruction_count,
        .block_count = slice->block_count,
        .incoming_count = slice->incoming_count,
    };
    put(&header, 1, sizeof header);
    put(slice->objects, slice->object_count, sizeof *slice->objects);
    put(slice->instructions, slice->instruction_count, sizeof *slice->instructions);
    put(slice->blocks, slice->block_count, sizeof *slice->blocks);
    put(slice->incomings, slice->incoming_count, sizeof *slice->incomings);
    leave(0);
}

void give_up(clf_slicer_outcome outcome, const char *format, ...) {
    clf_slice_header header = {.format = CLF_SLICE_FORMAT, .outcome = outcome};
    put(&header, 1, sizeof header);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    leave(1);
}

static void *checked(void *memory) {
    if (!memory)
        give_up(CLF_SLICER_FAILURE, "clfleet-slicer ran out of memory");
    return memory;
}

void *allocate(size_t count, size_t size) {
    return checked(calloc(count + 1, size));
}

void *grow(void *items, size_t count, size_t size) {
    bool is_full = (count & (count - 1)) == 0;
    return is_full ? checked(reallocarray(items, count ? 2 * count : 1, size)) : items;
}
