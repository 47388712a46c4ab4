#include "program.h"

#include <stdio.h>

#define AS_TEXT(name) #name,

const char *const step_names[] = {EACH_STEP(AS_TEXT)};
const char *const kernel_names[] = {EACH_KERNEL(AS_TEXT)};

static void print_sizes(const char *name, const size_t *sizes) {
    if (sizes[0] || sizes[1] || sizes[2])
        fprintf(stderr, " %s %zu,%zu,%zu", name, sizes[0], sizes[1], sizes[2]);
}

static void print_place(const place *at) {
    print_sizes("at", at->origin);
    if (at->row || at->slice)
        fprintf(stderr, " pitches %zu,%zu", at->row, at->slice);
}

static void print_step(const step *s) {
    fputs(s->kind == STEP_LAUNCH ? kernel_names[s->kernel] : step_names[s->kind], stderr);
    if (s->subject != NONE)
        fprintf(stderr, " %d", s->subject);
    if (is_command(s) || s->kind == STEP_FINISH)
        fprintf(stderr, " on queue %d%s", s->queue, s->blocks ? ", blocking" : "");
    print_sizes("size", s->region);
    print_sizes("offset", s->offset);
    print_sizes("local", s->local);
    if (s->kind == STEP_LAUNCH)
        fprintf(stderr, " with %u,%u", s->numbers[0], s->numbers[1]);
    if (s->flags)
        fprintf(stderr, " flags %#x", (unsigned)s->flags);
    for (const operand *o = s->operands; o < s->operands + s->operand_count; o++) {
        fprintf(stderr, "; %s object %d", o->is_written ? "to" : "from", o->object);
        print_place(&o->at);
    }
    if (s->area != NONE)
        fprintf(stderr, "; area %d", s->area);
    print_place(&s->host);
    for (int i = 0; i < MOST_STEPS; i++)
        if (set_has(&s->waits, i))
            fprintf(stderr, "; after %d", i);
}

void print_program(const program *p, int last) {
    for (int i = 0; i < p->queue_count; i++)
        fprintf(stderr, "queue %d: properties %#x\n", i, (unsigned)p->queues[i]);
    for (int i = 0; i < p->object_count; i++) {
        const object *o = &p->objects[i];
        fprintf(stderr, "object %d: %zu bytes at %zu of %d, flags %#x, image %zux%zu\n", i,
                o->bytes, o->origin, o->root, (unsigned)o->access, o->width, o->height);
    }
    for (int i = 0; i <= last && i < p->step_count; i++) {
        fprintf(stderr, "%3d: ", i);
        print_step(&p->steps[i]);
        fputc('\n', stderr);
    }
}
