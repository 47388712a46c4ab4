/* Puts random commands into a program, with just enough order between them to leave no race. */
#include "draw.h"

#define RANDOM_STEPS 150 /* The steps that end the program come on top. */

typedef struct {
    program *p;
    uint64_t seed;
    step_set known;                 /* What the host has seen to be complete. */
    step_set closed;                /* User events that are not complete yet. */
    step_set mapped;                /* Maps with no unmap yet. */
    bool is_unobserved[MOST_STEPS]; /* For each area: it has been used since it was observed. */
} generator;

static void set_merge(step_set *set, const step_set *more) {
    for (size_t i = 0; i < COUNT(set->bits); i++)
        set->bits[i] |= more->bits[i];
}

static bool sets_meet(const step_set *a, const step_set *b) {
    for (size_t i = 0; i < COUNT(a->bits); i++)
        if (a->bits[i] & b->bits[i])
            return true;
    return false;
}

static void set_remove(step_set *set, int index) {
    set->bits[index / 64] &= ~((uint64_t)1 << index % 64);
}

static step new_step(step_kind kind, int subject) {
    return (step){.kind = kind, .subject = subject, .area = NONE, .callback = NONE};
}

static int append(generator *g, step s) {
    if (g->p->step_count == MOST_STEPS)
        abort();
    g->p->steps[g->p->step_count] = s;
    return g->p->step_count++;
}

static int any_queue(generator *g) {
    return (int)pick(&g->seed, 0, (size_t)g->p->queue_count - 1);
}

/* One of the last few commands and user events, or NONE. */
static int recent_event(generator *g) {
    int index = g->p->step_count - (int)pick(&g->seed, 1, 12);
    return index >= 0 && g->p->steps[index].kind <= STEP_GATE ? index : NONE;
}

static void keep_event(generator *g, int index) {
    g->p->steps[index].has_event = g->p->steps[index].keeps_event = true;
}

static void follow(const generator *g, step_set *after, int index) {
    set_add(after, index);
    set_merge(after, &g->p->steps[index].after);
}

static void add_wait(generator *g, step *s, int index) {
    keep_event(g, index);
    set_add(&s->waits, index);
    follow(g, &s->after, index);
}

/* The queue's commands so far, or only its barriers, and all that they follow. */
static step_set queued(const generator *g, int queue, bool only_barriers) {
    step_set all = {0};
    for (int i = 0; i < g->p->step_count; i++) {
        const step *s = &g->p->steps[i];
        if (is_command(s) && s->queue == queue && (!only_barriers || s->kind == STEP_BARRIER))
            follow(g, &all, i);
    }
    return all;
}

/* Completes the user events in a set. */
static void open_gates(generator *g, const step_set *set) {
    for (int i = 0; i < g->p->step_count; i++)
        if (set_has(set, i) && set_has(&g->closed, i)) {
            append(g, new_step(one_in(&g->seed, 3) ? STEP_OPEN_SOON : STEP_OPEN, i));
            set_remove(&g->closed, i);
        }
}

/* A write that blocks has done with the host's memory, though it may not be complete. */
static bool may_use_area(const generator *g, int index, int area) {
    const step *s = &g->p->steps[index];
    return is_command(s) && s->area == area && !s->blocks && !set_has(&g->known, index);
}

static int count_users(const generator *g, int area) {
    int count = 0;
    for (int i = 0; i < g->p->step_count; i++)
        count += may_use_area(g, i, area);
    return count;
}

/* As soon as the host may look at memory and change it, it does. */
static void learn(generator *g, const step_set *complete) {
    set_merge(&g->known, complete);
    step confirm = new_step(STEP_CONFIRM, NONE);
    confirm.after = g->known;
    append(g, confirm);
    for (int area = 0; area < g->p->area_count; area++)
        if (g->is_unobserved[area] && !count_users(g, area)) {
            step observe = new_step(STEP_OBSERVE, NONE);
            observe.area = area;
            append(g, observe);
            g->is_unobserved[area] = false;
        }
}

static void finish_queue(generator *g, int queue) {
    step s = new_step(STEP_FINISH, NONE);
    s.queue = queue;
    s.after = queued(g, queue, false);
    open_gates(g, &s.after);
    append(g, s);
    learn(g, &s.after);
}

static void wait_for(generator *g, int index) {
    step s = new_step(STEP_WAIT, NONE);
    add_wait(g, &s, index);
    int other = recent_event(g);
    if (other != NONE && one_in(&g->seed, 3))
        add_wait(g, &s, other);
    open_gates(g, &s.after);
    append(g, s);
    learn(g, &s.after);
}

/* By the specification, disjoint parts of one memory object conflict too. */
static bool objects_conflict(const program *p, const step *a, const step *b) {
    for (const operand *x = a->operands; x < a->operands + a->operand_count; x++)
        for (const operand *y = b->operands; y < b->operands + b->operand_count; y++)
            if ((x->is_written || y->is_written) &&
                objects_overlap(&p->objects[x->object], &p->objects[y->object]))
                return true;
    return false;
}

static void order_command(generator *g, step *s) {
    bool in_order = !(g->p->queues[s->queue] & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    s->after = queued(g, s->queue, !in_order);
    set_merge(&s->after, &g->known);
    bool has_waits = false;
    for (int i = 0; i < 2; i++) {
        int other = recent_event(g);
        if (other != NONE && (g->p->steps[other].kind == STEP_GATE || one_in(&g->seed, 3))) {
            add_wait(g, s, other);
            has_waits = true;
        }
    }
    if (!has_waits && (s->kind == STEP_MARKER || s->kind == STEP_BARRIER)) {
        step_set all = queued(g, s->queue, false);
        set_merge(&s->after, &all);
    }
    for (int i = g->p->step_count - 1; i >= 0; i--) {
        const step *earlier = &g->p->steps[i];
        bool shares_area = s->area != NONE && may_use_area(g, i, s->area) &&
                           (writes_host(s) || writes_host(earlier));
        if (!set_has(&s->after, i) &&
            (shares_area || i == s->subject || objects_conflict(g->p, s, earlier)))
            add_wait(g, s, i);
    }
}

static int add_command(generator *g, step s) {
    static const cl_int states[] = {CL_COMPLETE, CL_COMPLETE, CL_RUNNING, CL_SUBMITTED};
    s.queue = any_queue(g);
    order_command(g, &s);
    s.callback = one_in(&g->seed, 5) ? PICK_FROM(&g->seed, states) : NONE;
    s.keeps_event = one_in(&g->seed, 4);
    s.has_event = s.keeps_event || s.callback != NONE || one_in(&g->seed, 8);
    if (s.blocks)
        open_gates(g, &s.after);
    int index = append(g, s);
    if (s.area != NONE)
        g->is_unobserved[s.area] = true;
    if (s.blocks) {
        step_set complete = {0};
        if (writes_host(&s) || s.kind == STEP_MAP)
            follow(g, &complete, index);
        learn(g, &complete);
    }
    return index;
}

/* A map that leaves its region's bytes as they are may be undone before it is complete. */
static void unmap(generator *g, int index) {
    const step *map = &g->p->steps[index];
    if (map->flags == CL_MAP_WRITE_INVALIDATE_REGION || !one_in(&g->seed, 6)) {
        if (!set_has(&g->known, index))
            wait_for(g, index);
        append(g, new_step(STEP_TOUCH, index));
    }
    step s = new_step(STEP_UNMAP, index);
    s.operands[s.operand_count++] = map->operands[0];
    set_remove(&g->mapped, index);
    add_command(g, s);
}

static void unmap_conflicts(generator *g, const step *s) {
    for (int i = 0; i < g->p->step_count; i++)
        if (set_has(&g->mapped, i) && objects_conflict(g->p, s, &g->p->steps[i]))
            unmap(g, i);
}

/* Often one of the last areas, so that transfers also depend on each other through the host. */
static int choose_area(generator *g, size_t bytes) {
    program *p = g->p;
    int area = p->area_count - (int)pick(&g->seed, 1, 4);
    if (area < 0 || p->areas[area] < bytes) {
        area = p->area_count++;
        p->areas[area] = bytes;
    }
    return area;
}

static void add_random_command(generator *g, step_kind kind) {
    for (int attempt = 0; attempt < 8; attempt++) {
        step s = new_step(kind, NONE);
        size_t host_bytes = 0;
        if (!draw_command(g->p, &g->seed, &s, &host_bytes))
            continue;
        unmap_conflicts(g, &s);
        s.area = host_bytes ? choose_area(g, host_bytes) : NONE;
        s.blocks = (host_bytes || kind == STEP_MAP) && one_in(&g->seed, 5);
        int index = add_command(g, s);
        if (kind == STEP_MAP)
            set_add(&g->mapped, index);
        return;
    }
}

static step whole_command(const generator *g, step_kind kind, int index) {
    const object *o = &g->p->objects[index];
    step s = new_step(kind, NONE);
    s.operands[s.operand_count++] = (operand){.object = index, .is_written = !writes_host(&s)};
    s.region[0] = o->width ? o->width : o->bytes;
    s.region[1] = o->width ? o->height : 1;
    s.region[2] = s.numbers[0] = 1;
    return s;
}

static void create(generator *g, object o) {
    int index = g->p->object_count++;
    g->p->objects[index] = o;
    append(g, new_step(STEP_CREATE, index));
    if (o.root != index || o.flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR))
        return;
    bool can_write = !(o.flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS));
    step s = whole_command(g, can_write ? STEP_WRITE : STEP_FILL, index);
    s.area = can_write ? choose_area(g, o.bytes) : NONE;
    add_command(g, s);
}

/* Reads the object back first, if the host may. Its commands can still be pending. */
static void release(generator *g, int index) {
    object *o = &g->p->objects[index];
    if (o->is_released)
        return;
    step any_write = whole_command(g, STEP_FILL, index);
    unmap_conflicts(g, &any_write);
    if (!(o->access & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS))) {
        step s = whole_command(g, o->width ? STEP_READ_IMAGE : STEP_READ, index);
        s.area = g->p->area_count++;
        g->p->areas[s.area] = o->bytes;
        add_command(g, s);
    }
    append(g, new_step(STEP_RELEASE, index));
    o->is_released = true;
}

static void look_at_event(generator *g, int index) {
    const step *subject = &g->p->steps[index];
    step s = new_step(sets_meet(&subject->after, &g->closed) ? STEP_PROBE : STEP_POLL, index);
    if (s.kind == STEP_PROBE && writes_host(subject) && count_users(g, subject->area) == 1) {
        /* No other transfer has ever used its area, so the bytes are still the first ones. */
        s.area = subject->area;
        for (int i = 0; i < g->p->step_count; i++)
            s.area = i != index && g->p->steps[i].area == subject->area ? NONE : s.area;
    }
    keep_event(g, index);
    append(g, s);
}

static void add_host_step(generator *g) {
    program *p = g->p;
    int event = recent_event(g);
    size_t choice = pick(&g->seed, 0, 15);
    if (choice < 3) {
        int gate = append(g, new_step(STEP_GATE, NONE));
        keep_event(g, gate);
        set_add(&g->closed, gate);
    } else if (choice < 5 && p->object_count < MOST_OBJECTS) {
        create(g, draw_object(p, &g->seed));
    } else if (choice == 5) {
        release(g, (int)pick(&g->seed, 0, (size_t)p->object_count - 1));
    } else if (choice == 6) {
        finish_queue(g, any_queue(g));
    } else if (choice == 7) {
        step flush = new_step(STEP_FLUSH, NONE);
        flush.queue = any_queue(g);
        append(g, flush);
    } else if (event != NONE && choice < 10) {
        wait_for(g, event);
    } else if (event != NONE) {
        look_at_event(g, event);
    }
}

program *generate_program(uint64_t seed) {
    program *p = calloc(1, sizeof *p);
    if (!p)
        abort();
    p->seed = seed;
    generator g = {.p = p, .seed = seed * 0x9E3779B97F4A7C15U};
    p->queue_count = (int)pick(&g.seed, 1, MOST_QUEUES);
    for (int i = 0; i < p->queue_count; i++) {
        p->queues[i] = one_in(&g.seed, 3) ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0;
        p->queues[i] |= one_in(&g.seed, 3) ? CL_QUEUE_PROFILING_ENABLE : 0;
    }
    for (size_t count = pick(&g.seed, 3, 10); count; count--)
        create(&g, draw_object(p, &g.seed));
    /* Some programs seldom wait, so that long chains of commands are pending. */
    size_t host_odds = one_in(&g.seed, 3) ? 12 : 3;
    while (p->step_count < RANDOM_STEPS) {
        step_kind kind =
            one_in(&g.seed, 3) ? STEP_LAUNCH : (step_kind)pick(&g.seed, 0, STEP_BARRIER);
        if (one_in(&g.seed, host_odds))
            add_host_step(&g);
        else
            add_random_command(&g, kind == STEP_UNMAP ? STEP_MAP : kind);
    }
    for (int i = 0; i < p->object_count; i++)
        release(&g, i);
    step_set all = g.closed;
    open_gates(&g, &all);
    for (int i = 0; i < p->queue_count; i++)
        finish_queue(&g, i);
    return p;
}
