#include "ops/segment/seams.h"

#include "base/error.h"
#include "base/type.h"
#include "runtime/tiles/accumulator.h"

#include <stdlib.h>
#include <string.h>

/* A component's key is its band's index plus 1, and then its number, in 32 bits each. It has an
 * earlier key of its set as its parent, or else NO_PARENT. Sets with a seed end at SEEDED. */
#define NO_PARENT 0
#define SEEDED 1

#define MOST_NEIGHBOURS 26

/* This is what one process sends another of a band, before its three arrays. */
typedef struct {
    uint64_t index, components, face_words, face_runs;
} band_sizes;

typedef struct {
    band_sizes sizes;
    size_t arrival; /* 0 until it comes. Those that came together have been joined already. */
    uint64_t *parents;
    clf_face_word *faces;
    clf_u32 *numbers;
} band_sets;

struct clf_seams {
    clf_bands bands;
    clf_component_rule rule;
    int face;
    size_t count, arrivals;
    band_sets list[];
};

clf_seams *clf_seams_new(const clf_component_task *op, clf_error **error) {
    size_t count = op->base.task.steps;
    if (count >= UINT32_MAX) {
        CLF_FAIL(error, CLF_ERROR_MEMORY, "the devices are too small for so large an image");
        return NULL;
    }
    clf_seams *seams = calloc(1, sizeof *seams + count * sizeof(band_sets));
    if (clf_allocated(seams, error))
        *seams = (clf_seams){op->base.bands, op->rule, op->face, count, 0};
    return seams;
}

static void drop_faces(band_sets *band) {
    free(band->faces);
    free(band->numbers);
    band->faces = NULL;
    band->numbers = NULL;
    band->sizes.face_words = band->sizes.face_runs = 0;
}

static void forget(band_sets *band) {
    drop_faces(band);
    free(band->parents);
    *band = (band_sets){0};
}

void clf_seams_free(clf_seams *seams) {
    for (size_t i = 0; seams && i < seams->count; i++)
        forget(&seams->list[i]);
    free(seams);
}

static uint64_t key_of(size_t band, clf_u32 number) {
    return (uint64_t)(band + 1) << 32 | (number & ~CLF_IS_SEEDED);
}

static uint64_t *parent_of(const clf_seams *seams, uint64_t key) {
    return &seams->list[(key >> 32) - 1].parents[(uint32_t)key];
}

static uint64_t find_root(const clf_seams *seams, uint64_t key) {
    while (key != SEEDED) {
        uint64_t *parent = parent_of(seams, key);
        if (*parent == NO_PARENT)
            break;
        if (*parent != SEEDED && *parent_of(seams, *parent) != NO_PARENT)
            *parent = *parent_of(seams, *parent);
        key = *parent;
    }
    return key;
}

static void join(clf_seams *seams, uint64_t a, uint64_t b) {
    a = find_root(seams, a);
    b = find_root(seams, b);
    if (a != b)
        *parent_of(seams, clf_max(a, b)) = clf_min(a, b);
}

/* Lists the bands that a link from this one may lead to, and returns how many they are. */
static unsigned list_neighbours(const clf_seams *seams, size_t index, size_t *list) {
    const clf_bands *bands = &seams->bands;
    const clf_band band = clf_band_at(bands, (clf_i64)index);
    unsigned count = 0;
    for (int moves = 0; moves <= MOST_NEIGHBOURS; moves++) {
        clf_i64 found = 0;
        bool exists = true;
        for (int a = 0, rest = moves; a < CLF_BAND_AXES; a++) {
            int move = a == CLF_VOLUME ? 0 : rest % 3 - 1;
            rest /= a == CLF_VOLUME ? 1 : 3;
            clf_i64 places = a < bands->axis    ? bands->shape[a]
                             : a == bands->axis ? bands->parts
                                                : 1;
            clf_i64 place = band.origin[a] / (a == bands->axis ? bands->size : 1) + move;
            exists &=
                place >= 0 && place < places && (!move || clf_links_cross(seams->rule.links, a));
            found = found * places + place;
        }
        if (exists && (size_t)found != index)
            list[count++] = (size_t)found;
    }
    return count;
}

/* One side of a seam. */
typedef struct {
    size_t index;
    const band_sets *sets;
    clf_band band;
} side;

/* The word at that place of the volume, or an empty one if the side's faces do not have it. */
static clf_face_word word_at(const clf_seams *seams, const side *own, clf_i64 z, clf_i64 y,
                             clf_i64 x) {
    const clf_band *band = &own->band;
    int words = clf_band_words(band), row_words = clf_row_words(band);
    z -= band->origin[CLF_PLANE];
    y -= band->origin[CLF_ROW];
    x -= band->origin[CLF_COLUMN] / CLF_WORD_BITS;
    clf_i64 index = (z * band->extent[CLF_ROW] + y) * row_words + x;
    clf_i64 hidden = words - clf_face_count(words, seams->face);
    if (z < 0 || z >= band->extent[CLF_PLANE] || y < 0 || y >= band->extent[CLF_ROW] || x < 0 ||
        x >= row_words || (index >= seams->face && index < seams->face + hidden))
        return (clf_face_word){0};
    return own->sets->faces[index < seams->face ? index : index - hidden];
}

static uint64_t key_at(const clf_seams *seams, const side *own, clf_face_word word, int x) {
    clf_u32 run = word.first_run + clf_run_at(word.bits, seams->rule.links, x);
    return key_of(own->index, own->sets->numbers[run]);
}

static void join_word(clf_seams *seams, const side *later, const side *earlier, clf_face_word own,
                      const clf_i64 *at) {
    const int links = seams->rule.links, top = CLF_WORD_BITS - 1;
    clf_i64 z = at[CLF_PLANE], y = at[CLF_ROW], x = at[CLF_COLUMN];
    clf_face_word left = word_at(seams, earlier, z, y, x - 1);
    if (links & CLF_LINK_ALONG && own.bits & left.bits >> top)
        join(seams, key_at(seams, later, own, 0), key_at(seams, earlier, left, top));
    for (int row = 0; row < CLF_LINKED_ROWS; row++) {
        if (!clf_links_to(links, row))
            continue;
        clf_face_word near[3];
        for (int i = 0; i < 3; i++)
            near[i] =
                word_at(seams, earlier, z + CLF_LINKED_DZ(row), y + CLF_LINKED_DY(row), x + i - 1);
        for (int dx = -1; dx <= 1; dx++) {
            clf_u64 found =
                clf_contacts(own.bits, near[0].bits, near[1].bits, near[2].bits, links, row, dx);
            for (; found; found &= found - 1) {
                int bit = clf_lowest_bit(found), other = CLF_WORD_BITS + bit + dx;
                join(seams, key_at(seams, later, own, bit),
                     key_at(seams, earlier, near[other / CLF_WORD_BITS], other % CLF_WORD_BITS));
            }
        }
    }
}

/* Links go back, so those that cross the seam start in the later band's first face. */
static void join_bands(clf_seams *seams, size_t later_index, size_t earlier_index) {
    const side later = {later_index, &seams->list[later_index],
                        clf_band_at(&seams->bands, (clf_i64)later_index)};
    const side earlier = {earlier_index, &seams->list[earlier_index],
                          clf_band_at(&seams->bands, (clf_i64)earlier_index)};
    const clf_band *band = &later.band;
    int row_words = clf_row_words(band);
    for (int i = 0; i < seams->face && i < clf_band_words(band); i++) {
        if (!later.sets->faces[i].bits)
            continue;
        const clf_i64 at[] = {0, band->origin[CLF_PLANE], band->origin[CLF_ROW] + i / row_words,
                              band->origin[CLF_COLUMN] / CLF_WORD_BITS + i % row_words};
        join_word(seams, &later, &earlier, later.sets->faces[i], at);
    }
}

static void join_neighbours(clf_seams *seams, size_t index) {
    size_t list[MOST_NEIGHBOURS];
    for (unsigned i = list_neighbours(seams, index, list); i--;) {
        size_t arrival = seams->list[list[i]].arrival;
        if (arrival && arrival != seams->list[index].arrival)
            join_bands(seams, clf_max(index, list[i]), clf_min(index, list[i]));
    }
}

static void drop_faces_if_done(clf_seams *seams, size_t index) {
    size_t list[MOST_NEIGHBOURS];
    for (unsigned i = list_neighbours(seams, index, list); i--;)
        if (!seams->list[list[i]].arrival)
            return;
    drop_faces(&seams->list[index]);
}

static void drop_faces_around(clf_seams *seams, size_t index) {
    size_t list[MOST_NEIGHBOURS];
    for (unsigned i = list_neighbours(seams, index, list); i--;)
        drop_faces_if_done(seams, list[i]);
    drop_faces_if_done(seams, index);
}

static band_sets *make_room(clf_seams *seams, band_sizes sizes, clf_error **error) {
    band_sets *band = &seams->list[sizes.index];
    *band = (band_sets){sizes, seams->arrivals, calloc(sizes.components + 1, sizeof(uint64_t)),
                        calloc(sizes.face_words + 1, sizeof(clf_face_word)),
                        calloc(sizes.face_runs + 1, sizeof(clf_u32))};
    if (clf_allocated(band->parents, error) && clf_allocated(band->faces, error) &&
        clf_allocated(band->numbers, error))
        return band;
    forget(band);
    return NULL;
}

static clf_u32 runs_in(const clf_seams *seams, clf_face_word word) {
    return (clf_u32)clf_count_bits(clf_run_starts(word.bits, seams->rule.links));
}

bool clf_seams_add(clf_seams *seams, size_t index, const clf_face_word *partial,
                   clf_error **error) {
    const clf_band place = clf_band_at(&seams->bands, (clf_i64)index);
    band_sizes sizes = {index, partial->bits,
                        (uint64_t)clf_face_count(clf_band_words(&place), seams->face), 0};
    const clf_face_word *faces = partial + 1;
    const clf_u32 *numbers = (const clf_u32 *)(faces + sizes.face_words);
    for (size_t i = 0; i < sizes.face_words; i++)
        sizes.face_runs += runs_in(seams, faces[i]);
    seams->arrivals++;
    band_sets *band = make_room(seams, sizes, error);
    if (!band)
        return false;
    for (clf_u32 i = 0, kept = 0; i < sizes.face_words; i++) {
        band->faces[i] = (clf_face_word){faces[i].bits, kept, 0};
        for (clf_u32 run = 0; run < runs_in(seams, faces[i]); run++) {
            clf_u32 number = band->numbers[kept++] = numbers[faces[i].first_run + run];
            if (number & CLF_IS_SEEDED)
                *parent_of(seams, key_of(index, number)) = SEEDED;
        }
    }
    join_neighbours(seams, index);
    drop_faces_around(seams, index);
    return true;
}

/* Keeps the next band aligned. */
static size_t number_bytes(const band_sizes *sizes) {
    return clf_round_up(sizes->face_runs, 2) * sizeof(clf_u32);
}

void clf_seams_take(clf_seams *seams, FILE *to) {
    for (band_sets *band = seams->list; band < seams->list + seams->count; band++) {
        if (!band->arrival)
            continue;
        fwrite(&band->sizes, sizeof band->sizes, 1, to);
        fwrite(band->parents, sizeof *band->parents, band->sizes.components, to);
        if (band->faces) {
            fwrite(band->faces, sizeof *band->faces, band->sizes.face_words, to);
            fwrite(band->numbers, 1, number_bytes(&band->sizes), to);
        }
        forget(band);
    }
}

static const char *read_into(void *to, const char *from, size_t bytes) {
    memcpy(to, from, bytes);
    return from + bytes;
}

bool clf_seams_merge(clf_seams *seams, const void *taken, size_t bytes, clf_error **error) {
    seams->arrivals++;
    for (const char *next = taken, *end = next + bytes; next < end;) {
        band_sizes sizes;
        if ((size_t)(end - next) < sizeof sizes)
            return clf_accumulator_refuse(error);
        next = read_into(&sizes, next, sizeof sizes);
        size_t parents = sizes.components * sizeof(uint64_t);
        size_t faces = sizes.face_words * sizeof(clf_face_word);
        if (sizes.index >= seams->count || seams->list[sizes.index].arrival ||
            (size_t)(end - next) < parents + faces + number_bytes(&sizes))
            return clf_accumulator_refuse(error);
        band_sets *band = make_room(seams, sizes, error);
        if (!band)
            return false;
        next = read_into(band->parents, next, parents);
        next = read_into(band->faces, next, faces);
        next = read_into(band->numbers, next, number_bytes(&sizes));
    }
    for (size_t i = 0; i < seams->count; i++)
        if (seams->list[i].arrival == seams->arrivals)
            join_neighbours(seams, i);
    for (size_t i = 0; i < seams->count; i++)
        if (seams->list[i].arrival)
            drop_faces_if_done(seams, i);
    return true;
}

size_t *clf_seams_table_starts(const clf_seams *seams, clf_error **error) {
    size_t *starts = calloc(seams->count + 1, sizeof *starts);
    if (!clf_allocated(starts, error))
        return NULL;
    for (size_t i = 0; i < seams->count; i++)
        starts[i + 1] = starts[i] + seams->list[i].sizes.components;
    return starts;
}

size_t clf_seams_count(const clf_seams *seams) {
    size_t count = 0;
    for (const band_sets *band = seams->list; band < seams->list + seams->count; band++)
        for (size_t i = 0; i < band->sizes.components; i++)
            count += band->parents[i] == NO_PARENT;
    return count;
}

/* The type is known to hold it, and the usual one is stored without a check. */
static void store_label(clf_type type, size_t label, void *at) {
    if (type == CLF_I32)
        *(int32_t *)at = (int32_t)label;
    else
        clf_store_number(type, (double)label, at);
}

void clf_seams_fill(const clf_seams *seams, const size_t *starts, clf_type type, void *table) {
    size_t size = clf_type_size(type), sets = 0;
    char *next = table;
    for (const band_sets *band = seams->list; band < seams->list + seams->count; band++) {
        for (size_t i = 0; i < band->sizes.components; i++, next += size) {
            uint64_t parent = band->parents[i];
            if (parent > SEEDED)
                memcpy(next, (char *)table + (starts[(parent >> 32) - 1] + (uint32_t)parent) * size,
                       size);
            else if (parent == SEEDED || seams->rule.mode == CLF_LABELLING)
                store_label(type, parent == SEEDED ? 1 : ++sets, next);
        }
    }
}
