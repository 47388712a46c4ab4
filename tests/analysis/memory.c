#include "memory.h"

#define CELL_BITS 16
#define CELLS ((size_t)1 << CELL_BITS)
_Static_assert(MAX_ACCESSES < CELLS, "The table must always have an empty cell.");

/* An entry in a hash table of bytes. */
typedef struct cell {
    byte_access *first, *last_write;
    uint8_t widths;  /* A bit for each width of access. */
    bool is_shared;  /* Several work-items touch it. */
    bool is_ordered; /* Some two of its accesses do not commute. */
} cell;

void open_memory(memory *m) {
    *m = (memory){.cells = calloc(CELLS, sizeof(cell)),
                  .accesses = malloc(MAX_ACCESSES * sizeof(byte_access))};
    assert_true(m->cells && m->accesses);
    for (unsigned i = 0; i < MAX_ARRAYS; i++)
        m->touched[i] = m->read[i] = (extent){INT64_MAX, INT64_MIN};
}

void close_memory(memory *m) {
    free(m->cells);
    free(m->accesses);
}

static uint64_t hash(unsigned array, int64_t offset) {
    uint64_t mixed = ((uint64_t)offset * MAX_ARRAYS + array + 1) * 0x9E3779B97F4A7C15U;
    return (mixed ^ mixed >> 29) * 0x9E3779B97F4A7C15U;
}

static cell *find(const memory *m, unsigned array, int64_t offset) {
    for (size_t i = hash(array, offset) >> (64 - CELL_BITS);; i = (i + 1) % CELLS) {
        const byte_access *first = m->cells[i].first;
        if (!first || (first->array == array && first->offset == offset))
            return &m->cells[i];
    }
}

uint8_t initial_byte(const memory *m, unsigned array, int64_t offset) {
    uint8_t byte = (uint8_t)(hash(array, offset) >> 40);
    if (m->fillings[array] == INDICES)
        return offset % m->element_bytes[array] ? 0 : byte % 16;
    return m->fillings[array] == ZEROS ? 0 : byte;
}

uint8_t final_byte(const memory *m, unsigned array, int64_t offset) {
    const byte_access *write = find(m, array, offset)->last_write;
    return write ? write->value : initial_byte(m, array, offset);
}

bool was_touched(const memory *m, unsigned array, int64_t offset) {
    return find(m, array, offset)->first;
}

bool was_written(const memory *m, unsigned array, int64_t offset) {
    return find(m, array, offset)->last_write;
}

uint64_t peek_scalar(const memory *m, byte_access first) {
    uint64_t value = 0;
    for (unsigned i = 0; i < first.width; i++)
        value |= (uint64_t)final_byte(m, first.array, first.offset + i) << 8 * i;
    return value;
}

static bool commute(const byte_access *a, const byte_access *b) {
    if (a->reads || b->reads)
        return a->atomic != CLF_ATOMIC_OTHER && a->atomic == b->atomic;
    return a->value == b->value;
}

static void extend(extent *e, int64_t offset) {
    e->first = offset < e->first ? offset : e->first;
    e->last = offset > e->last ? offset : e->last;
}

static void record_byte(memory *m, byte_access *access) {
    extend(&m->touched[access->array], access->offset);
    if (access->reads)
        extend(&m->read[access->array], access->offset);
    cell *c = find(m, access->array, access->offset);
    if (c->first) {
        c->is_shared |= c->first->item != access->item;
        c->is_ordered |= !commute(c->first, access);
    } else {
        c->first = access;
    }
    access->follows_write = c->last_write && c->last_write->item == access->item;
    if (access->writes)
        c->last_write = access;
    c->widths |= (uint8_t)(access->width & ~1U); /* A char may alias anything. */
    bool is_punned = c->widths & (c->widths - 1);
    m->is_ambiguous |= c->last_write && (is_punned || (c->is_shared && c->is_ordered));
}

void record_scalar(memory *m, byte_access first, uint64_t value) {
    m->is_full |= m->access_count + first.width > MAX_ACCESSES;
    for (unsigned i = 0; i < first.width && !m->is_full; i++) {
        byte_access *access = &m->accesses[m->access_count++];
        *access = first;
        access->offset += i; /* A scalar is aligned, so this can't overflow. */
        access->value = (uint8_t)(value >> 8 * i);
        record_byte(m, access);
    }
}
