#include "draw.h"

#define SUB_BUFFER_ALIGNMENT 512 /* NVIDIA's, which is the largest that we know. */
#define HOST_CANNOT_READ (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)
#define HOST_CANNOT_WRITE (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)

static const size_t locals[] = {1, 16, 60, 64};

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* From 1 to `most`, which is as likely as all the others. */
static size_t draw_size(uint64_t *seed, size_t most) {
    return one_in(seed, 2) ? most : pick(seed, 1, one_in(seed, 3) ? least(most, 300) : most);
}

bool objects_overlap(const object *a, const object *b) {
    return a->root == b->root && a->origin < b->origin + b->bytes &&
           b->origin < a->origin + a->bytes;
}

static object draw_sub_buffer(const object *parent, uint64_t *seed) {
    object o = {.root = parent->root, .access = parent->access};
    o.origin = pick(seed, 0, (parent->bytes - 64) / SUB_BUFFER_ALIGNMENT) * SUB_BUFFER_ALIGNMENT;
    o.bytes = pick(seed, 64, least(parent->bytes - o.origin, parent->bytes / 2 + 64));
    if (!(parent->access & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)) && one_in(seed, 4))
        o.flags = one_in(seed, 2) ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY;
    o.access |= o.flags;
    return o;
}

object draw_object(const program *p, uint64_t *seed) {
    static const cl_mem_flags kernels[] = {
        0, 0, CL_MEM_READ_WRITE, CL_MEM_READ_WRITE, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY};
    static const cl_mem_flags hosts[] = {CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY,
                                         CL_MEM_HOST_NO_ACCESS};
    static const cl_mem_flags memories[] = {0, CL_MEM_USE_HOST_PTR, CL_MEM_ALLOC_HOST_PTR,
                                            CL_MEM_COPY_HOST_PTR,
                                            CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR};
    static const size_t sizes[] = {4096, SMALL_BYTES, SMALL_BYTES, LARGE_BYTES};
    if (p->object_count && one_in(seed, 2)) {
        int index = (int)pick(seed, 0, (size_t)p->object_count - 1);
        const object *parent = &p->objects[index];
        if (parent->root == index && !parent->width && !parent->is_released)
            return draw_sub_buffer(parent, seed);
    }
    object o = {.root = p->object_count};
    if (one_in(seed, 5)) {
        o.width = pick(seed, 1, 100);
        o.height = pick(seed, 1, 60);
        o.bytes = o.width * o.height * PIXEL_BYTES;
        o.flags = one_in(seed, 3) ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR;
    } else {
        size_t most = PICK_FROM(seed, sizes);
        o.bytes = pick(seed, most / 4, most);
        o.bytes -= one_in(seed, 4) ? 0 : o.bytes % 256;
        o.flags = PICK_FROM(seed, kernels);
        o.flags |= PICK_FROM(seed, memories);
        o.flags |= one_in(seed, 4) ? PICK_FROM(seed, hosts) : 0;
    }
    o.access = o.flags;
    return o;
}

/* Adds an operand, as a letter asks: w for one that is written, r for one that is read, x for both,
 * and W and R for images. A kernel's flags count only for a launch. */
static bool add_operand(const program *p, uint64_t *seed, step *s, char letter,
                        cl_mem_flags forbidden, size_t most_bytes) {
    bool is_image = letter == 'W' || letter == 'R', is_written = letter != 'r' && letter != 'R';
    if (s->kind == STEP_LAUNCH && !is_image)
        forbidden |= (is_written ? CL_MEM_READ_ONLY : 0) | (letter != 'w' ? CL_MEM_WRITE_ONLY : 0);
    for (int attempt = 0; attempt < 12; attempt++) {
        int index = (int)pick(seed, 0, (size_t)p->object_count - 1);
        const object *o = &p->objects[index];
        if (o->is_released || (o->width > 0) != is_image || o->access & forbidden ||
            o->bytes > most_bytes)
            continue;
        s->operands[s->operand_count++] = (operand){.object = index, .is_written = is_written};
        return true;
    }
    return false;
}

static const object *object_of(const program *p, const step *s, unsigned index) {
    return &p->objects[s->operands[index].object];
}

static bool is_given_twice(const step *s) {
    return s->operand_count > 1 && s->operands[0].object == s->operands[1].object;
}

/* The specification lets a command write an object only if it uses no other that overlaps it. */
static bool is_aliased(const program *p, const step *s, bool may_be_same) {
    for (unsigned i = 1; i < s->operand_count; i++)
        if (objects_overlap(object_of(p, s, 0), object_of(p, s, i)) &&
            !(may_be_same && s->operands[i].object == s->operands[0].object))
            return true;
    return false;
}

/* A run of bytes in each operand, in multiples of `unit`. */
static bool draw_runs(const program *p, uint64_t *seed, step *s, size_t unit) {
    size_t most = SIZE_MAX;
    for (unsigned i = 0; i < s->operand_count; i++)
        most = least(most, object_of(p, s, i)->bytes / unit);
    if (!most)
        return false;
    size_t count = draw_size(seed, most);
    s->region[0] = count * unit;
    for (unsigned i = 0; i < s->operand_count; i++)
        s->operands[i].at.origin[0] =
            pick(seed, 0, object_of(p, s, i)->bytes / unit - count) * unit;
    size_t to = s->operands[0].at.origin[0], from = s->operands[1].at.origin[0];
    return !is_given_twice(s) || to + s->region[0] <= from || from + s->region[0] <= to;
}

static place draw_pitches(uint64_t *seed, const size_t *region) {
    place at = {.row = region[0] + (one_in(seed, 3) ? 0 : pick(seed, 1, 2 * region[0] + 8))};
    at.slice = at.row * (region[1] + (one_in(seed, 3) ? 0 : pick(seed, 1, 8)));
    return at;
}

/* Chooses the origin. Returns the end of the last row, or 0 if that would pass `bytes`. */
static size_t draw_origin(uint64_t *seed, const size_t *region, size_t bytes, place *at) {
    at->origin[0] = pick(seed, 0, at->row - region[0]);
    at->origin[1] = pick(seed, 0, at->slice / at->row - region[1]);
    size_t end = (region[2] - 1) * at->slice + (at->origin[1] + region[1]) * at->row;
    if (end > bytes)
        return 0;
    at->origin[2] = pick(seed, 0, (bytes - end) / at->slice);
    return end + at->origin[2] * at->slice;
}

static void leave_out_packed_pitches(const size_t *region, place *at) {
    at->slice = at->slice == at->row * region[1] ? 0 : at->slice;
    at->row = at->row == region[0] ? 0 : at->row;
}

/* Within one buffer the pitches must agree, and the rectangles lie side by side or far apart. */
static bool draw_rectangles(const program *p, uint64_t *seed, step *s, size_t *host_bytes) {
    s->region[0] = one_in(seed, 2) ? pick(seed, 1, 64) * 4 : pick(seed, 1, 500);
    s->region[1] = pick(seed, 1, 40);
    s->region[2] = one_in(seed, 2) ? 1 : pick(seed, 2, 4);
    place *to = &s->operands[0].at, *from = &s->operands[1].at;
    size_t ends[2] = {0};
    for (unsigned i = 0; i < s->operand_count; i++) {
        s->operands[i].at = i && is_given_twice(s) ? *to : draw_pitches(seed, s->region);
        ends[i] = draw_origin(seed, s->region, object_of(p, s, i)->bytes, &s->operands[i].at);
        if (!ends[i])
            return false;
    }
    size_t span = (s->region[2] - 1) * to->slice + s->region[1] * to->row;
    if (is_given_twice(s) && ends[0] + span > ends[1] && ends[1] + span > ends[0] &&
        to->origin[0] + s->region[0] > from->origin[0] &&
        from->origin[0] + s->region[0] > to->origin[0])
        return false;
    if (s->kind != STEP_COPY_RECT) {
        s->host = draw_pitches(seed, s->region);
        *host_bytes = draw_origin(seed, s->region, s->host.slice * (s->region[2] + 2), &s->host);
    }
    if (one_in(seed, 2)) {
        leave_out_packed_pitches(s->region, to);
        leave_out_packed_pitches(s->region, from);
        leave_out_packed_pitches(s->region, &s->host);
    }
    return true;
}

/* A rectangle of pixels in each image, and as many packed pixels in a buffer. */
static bool draw_pixels(const program *p, uint64_t *seed, step *s) {
    size_t width = SIZE_MAX, height = SIZE_MAX;
    for (unsigned i = 0; i < s->operand_count; i++)
        if (object_of(p, s, i)->width) {
            width = least(width, object_of(p, s, i)->width);
            height = least(height, object_of(p, s, i)->height);
        }
    s->region[0] = draw_size(seed, width);
    s->region[1] = draw_size(seed, height);
    size_t pixels = s->region[0] * s->region[1];
    for (unsigned i = 0; i < s->operand_count; i++) {
        const object *o = object_of(p, s, i);
        size_t *origin = s->operands[i].at.origin;
        if (o->width) {
            origin[0] = pick(seed, 0, o->width - s->region[0]);
            origin[1] = pick(seed, 0, o->height - s->region[1]);
        } else if (pixels <= o->bytes / PIXEL_BYTES) {
            origin[0] = pick(seed, 0, o->bytes / PIXEL_BYTES - pixels) * PIXEL_BYTES;
        } else {
            return false;
        }
    }
    return !is_given_twice(s);
}

/* A range of one dimension that ends at `items` or before, perhaps with an offset. */
static bool draw_range(uint64_t *seed, step *s, size_t items) {
    s->local[0] = one_in(seed, 2) ? PICK_FROM(seed, locals) : 0;
    size_t group = s->local[0] ? s->local[0] : 1;
    if (items < group)
        return false;
    s->region[0] = draw_size(seed, items / group) * group;
    s->offset[0] = one_in(seed, 2) ? pick(seed, 0, items - s->region[0]) : 0;
    return true;
}

/* The whole of an image, or all but its border. */
static bool draw_stencil(uint64_t *seed, step *s, size_t items) {
    size_t width = pick(seed, 3, 300), height = draw_size(seed, items / width + 1) - 1;
    size_t border = one_in(seed, 3);
    s->dimensions = 2;
    s->numbers[0] = (uint32_t)width;
    s->numbers[1] = (uint32_t)height;
    s->offset[0] = s->offset[1] = border;
    s->region[0] = width - 2 * border;
    s->region[1] = height - 2 * border;
    return height >= 3;
}

/* A kernel that asks about groups is built for each offset, and in three dimensions for each range
 * too. So these two draw from few. */
static bool draw_groups(uint64_t *seed, step *s, size_t items) {
    s->local[0] = PICK_FROM(seed, locals);
    s->offset[0] = one_in(seed, 2) ? 24 : 0;
    if (items < s->offset[0] + s->local[0])
        return false;
    s->region[0] = draw_size(seed, (items - s->offset[0]) / s->local[0]) * s->local[0];
    return true;
}

static bool draw_volume(uint64_t *seed, step *s, size_t items) {
    static const struct {
        size_t range[3], local[3], offset[3];
    } shapes[] = {
        {{6, 4, 10}, {3, 2, 2}, {0}},
        {{24, 12, 20}, {4, 3, 2}, {5, 0, 701}},
    };
    size_t choice = pick(seed, 0, COUNT(shapes) - 1);
    s->dimensions = 3;
    memcpy(s->region, shapes[choice].range, sizeof s->region);
    memcpy(s->local, shapes[choice].local, sizeof s->local);
    memcpy(s->offset, shapes[choice].offset, sizeof s->offset);
    return s->region[0] * s->region[1] * s->region[2] <= items;
}

static bool draw_launch_sizes(const program *p, uint64_t *seed, step *s) {
    size_t counts[3] = {SIZE_MAX, SIZE_MAX, SIZE_MAX};
    for (unsigned i = 0; i < s->operand_count; i++)
        counts[i] = object_of(p, s, i)->bytes / sizeof(cl_uint);
    size_t items = least(counts[0], counts[1]);
    uint32_t *n = &s->numbers[0];
    switch (s->kernel) {
    case KERNEL_pointwise:
    case KERNEL_in_place:
        return draw_range(seed, s, least(items, counts[2]));
    case KERNEL_reverse:
        return draw_groups(seed, s, items);
    case KERNEL_guarded:
        *n = (uint32_t)draw_size(seed, items);
        return draw_range(seed, s, *n + 100);
    case KERNEL_strided:
        *n = (uint32_t)pick(seed, 1, 9);
        return draw_range(seed, s, least(object_of(p, s, 0)->bytes / *n, counts[1]));
    case KERNEL_stencil:
        return draw_stencil(seed, s, items);
    case KERNEL_histogram:
        *n = (uint32_t)draw_size(seed, least(counts[0], 1000));
        return draw_range(seed, s, counts[1]);
    case KERNEL_scatter:
        for (*n = 1; *n <= items / 2;)
            *n *= 2;
        return draw_range(seed, s, *n);
    case KERNEL_look_up:
        *n = (uint32_t)draw_size(seed, counts[2]);
        return draw_range(seed, s, items);
    case KERNEL_shift:
        *n = (uint32_t)(items / 2);
        return is_given_twice(s) && draw_range(seed, s, *n);
    case KERNEL_ids:
        return draw_volume(seed, s, items);
    case KERNEL_from_image:
    case KERNEL_to_image:
        s->dimensions = 2;
        bool fits = draw_pixels(p, seed, s);
        *n = (uint32_t)s->region[0];
        return fits;
    }
    return false;
}

/* The platform keeps what it has worked out for a launch, so some come again with another k. */
static bool repeat_launch(const program *p, uint64_t *seed, step *s) {
    const step *earlier = p->steps + pick(seed, 0, (size_t)p->step_count - 1);
    while (earlier->kind != STEP_LAUNCH)
        if (++earlier == p->steps + p->step_count)
            return false;
    for (unsigned i = 0; i < earlier->operand_count; i++)
        if (object_of(p, earlier, i)->is_released)
            return false;
    *s = *earlier;
    s->waits = (step_set){0};
    if (s->kernel != KERNEL_stencil && one_in(seed, 2))
        s->numbers[1] += 2;
    return true;
}

static bool draw_launch(const program *p, uint64_t *seed, step *s) {
    static const struct {
        const char *operands;
        unsigned small; /* A bit for each operand that a device needs whole. */
    } kernels[KERNEL_KINDS] = {
        [KERNEL_pointwise] = {"wrr", 0}, [KERNEL_guarded] = {"wr", 0},
        [KERNEL_in_place] = {"x", 0},    [KERNEL_strided] = {"wr", 0},
        [KERNEL_stencil] = {"wr", 0},    [KERNEL_histogram] = {"xr", 1},
        [KERNEL_scatter] = {"wr", 3},    [KERNEL_look_up] = {"wrr", 4},
        [KERNEL_reverse] = {"wr", 0},    [KERNEL_shift] = {"x", 1},
        [KERNEL_ids] = {"w", 0},         [KERNEL_from_image] = {"wR", 3},
        [KERNEL_to_image] = {"Wr", 3},
    };
    s->kernel = (kernel_kind)pick(seed, 0, KERNEL_KINDS - 1);
    s->dimensions = 1;
    s->numbers[1] = (uint32_t)pick(seed, 0, UINT32_MAX) | 1;
    const char *letters = kernels[s->kernel].operands;
    for (unsigned i = 0; letters[i]; i++)
        if (!add_operand(p, seed, s, letters[i], 0,
                         kernels[s->kernel].small >> i & 1 ? SMALL_BYTES : SIZE_MAX))
            return false;
    if (s->kernel == KERNEL_shift)
        s->operands[s->operand_count++] = (operand){.object = s->operands[0].object};
    bool may_be_same = s->kernel == KERNEL_pointwise || s->kernel == KERNEL_guarded ||
                       s->kernel == KERNEL_reverse || s->kernel == KERNEL_shift;
    return !is_aliased(p, s, may_be_same) && draw_launch_sizes(p, seed, s);
}

static bool draw_operands(const program *p, uint64_t *seed, step *s) {
    static const cl_map_flags maps[] = {CL_MAP_READ, CL_MAP_READ, CL_MAP_WRITE,
                                        CL_MAP_READ | CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION};
    static const char *const operands[STEP_KINDS] = {
        [STEP_READ] = "r",
        [STEP_WRITE] = "w",
        [STEP_READ_RECT] = "r",
        [STEP_WRITE_RECT] = "w",
        [STEP_COPY] = "wr",
        [STEP_COPY_RECT] = "wr",
        [STEP_FILL] = "w",
        [STEP_MIGRATE] = "w",
        [STEP_READ_IMAGE] = "R",
        [STEP_WRITE_IMAGE] = "W",
        [STEP_FILL_IMAGE] = "W",
        [STEP_COPY_IMAGE] = "WR",
        [STEP_IMAGE_TO_BUFFER] = "wR",
        [STEP_BUFFER_TO_IMAGE] = "Wr",
    };
    const char *letters = operands[s->kind];
    cl_mem_flags forbidden = writes_host(s) ? HOST_CANNOT_READ : 0;
    if (s->kind == STEP_WRITE || s->kind == STEP_WRITE_RECT)
        forbidden = HOST_CANNOT_WRITE;
    if (s->kind == STEP_MAP) {
        s->flags = PICK_FROM(seed, maps);
        letters = s->flags == CL_MAP_READ ? "r" : "w";
        forbidden = (s->flags & CL_MAP_READ ? HOST_CANNOT_READ : 0) |
                    (s->flags != CL_MAP_READ ? HOST_CANNOT_WRITE : 0);
    }
    for (; letters && *letters; letters++)
        if (!add_operand(p, seed, s, *letters, forbidden, SIZE_MAX))
            return false;
    if ((s->kind == STEP_COPY || s->kind == STEP_COPY_RECT) && one_in(seed, 3))
        s->operands[1].object = s->operands[0].object;
    return !is_aliased(p, s, true);
}

bool draw_command(const program *p, uint64_t *seed, step *s, size_t *host_bytes) {
    *host_bytes = 0;
    s->region[0] = s->region[1] = s->region[2] = 1;
    if (s->kind == STEP_LAUNCH)
        return one_in(seed, 4) ? repeat_launch(p, seed, s) : draw_launch(p, seed, s);
    if (!draw_operands(p, seed, s))
        return false;
    s->numbers[0] = s->kind == STEP_FILL ? 1U << pick(seed, 0, 7) : 1;
    s->numbers[1] = (uint32_t)pick(seed, 0, UINT32_MAX);
    if (s->kind == STEP_MIGRATE)
        s->flags = one_in(seed, 2) ? CL_MIGRATE_MEM_OBJECT_HOST : 0;
    if (s->kind == STEP_READ_RECT || s->kind == STEP_WRITE_RECT || s->kind == STEP_COPY_RECT)
        return draw_rectangles(p, seed, s, host_bytes);
    if (s->kind == STEP_MARKER || s->kind == STEP_BARRIER)
        return true;
    bool fits =
        s->kind < STEP_READ_IMAGE ? draw_runs(p, seed, s, s->numbers[0]) : draw_pixels(p, seed, s);
    if (s->kind == STEP_READ || s->kind == STEP_WRITE) {
        s->host.origin[0] = one_in(seed, 2) ? pick(seed, 1, 100) : 0;
        *host_bytes = s->host.origin[0] + s->region[0];
    } else if (s->kind == STEP_READ_IMAGE || s->kind == STEP_WRITE_IMAGE) {
        s->host.row = (s->region[0] + pick(seed, 0, 3)) * PIXEL_BYTES;
        *host_bytes = s->host.row * s->region[1];
    }
    return fits;
}
