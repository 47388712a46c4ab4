#include "ops/segment/flood.h"

#include "base/error.h"
#include "base/sizes.h"

#include <stdlib.h>
#include <string.h>

struct clf_flood {
    size_t bands;
    clf_seam_layout seams;
    clf_u32 *faces;    /* For each band, its count and its faces. */
    clf_ridge *ridges; /* Their bands count from the first of all. */
    size_t count, room;
};

/* A set of basins. */
typedef struct {
    size_t parent;
    uint64_t marker;
    const clf_ridge *lowest;
} lake;

typedef struct {
    const clf_ridge *ridge;
    size_t a, b;
} crossing;

clf_flood *clf_flood_new(size_t bands, const clf_seam_layout *seams, clf_error **error) {
    clf_flood *flood = malloc(sizeof *flood);
    clf_u32 *faces = flood ? calloc(bands * (1 + seams->face_elements) + 1, sizeof *faces) : NULL;
    if (!clf_allocated(faces, error)) {
        free(flood);
        return NULL;
    }
    *flood = (clf_flood){bands, *seams, .faces = faces};
    return flood;
}

void clf_flood_free(clf_flood *flood) {
    if (!flood)
        return;
    free(flood->faces);
    free(flood->ridges);
    free(flood);
}

static clf_u32 *face_of(const clf_flood *flood, size_t band) {
    return flood->faces + band * (1 + flood->seams.face_elements);
}

bool clf_flood_add(clf_flood *flood, clf_range steps, const clf_ridge *entries, size_t count,
                   clf_error **error) {
    for (size_t band = steps.begin; band < steps.end; band++) {
        memcpy(face_of(flood, band), entries, (1 + flood->seams.face_elements) * sizeof(clf_u32));
        entries += clf_face_entries(&flood->seams);
        count = clf_less(count, clf_face_entries(&flood->seams));
    }
    if (flood->count + count > flood->room) {
        size_t room = 2 * flood->count + count;
        clf_ridge *ridges = reallocarray(flood->ridges, room, sizeof *ridges);
        if (!clf_allocated(ridges, error))
            return false;
        flood->ridges = ridges;
        flood->room = room;
    }
    for (size_t i = 0; i < count; i++) {
        flood->ridges[flood->count] = entries[i];
        flood->ridges[flood->count++].band += (clf_u32)steps.begin;
    }
    return true;
}

size_t *clf_flood_table_starts(const clf_flood *flood, clf_error **error) {
    size_t *starts = calloc(flood->bands + 1, sizeof *starts);
    for (size_t i = 0; starts && i < flood->bands; i++)
        starts[i + 1] = starts[i] + *face_of(flood, i);
    return clf_allocated(starts, error) ? starts : NULL;
}

static size_t find_lake(lake *lakes, size_t basin) {
    while (lakes[basin].parent != basin)
        basin = lakes[basin].parent = lakes[lakes[basin].parent].parent;
    return basin;
}

/* A ridge is found from its later element, so the earlier one is beyond the seam. */
static size_t basin_beyond(const clf_flood *flood, const size_t *starts, const clf_ridge *ridge) {
    size_t band = ridge->band - 1, face_index = ridge->other;
    if (flood->seams.in_blocks) {
        clf_i64 high = ridge->high.index, low = ridge->low.index;
        band = clf_blocks_locate(&flood->seams.blocks, high < low ? high : low, &face_index);
    }
    return starts[band] + (face_of(flood, band)[1 + face_index] & ~CLF_IS_SEEDED);
}

/* Gives the lakes their markers, and returns the number of crossings. */
static size_t list_crossings(const clf_flood *flood, const size_t *starts, lake *lakes,
                             crossing *list) {
    size_t count = 0;
    for (const clf_ridge *ridge = flood->ridges; ridge < flood->ridges + flood->count; ridge++) {
        size_t basin = starts[ridge->band] + (ridge->basin & ~CLF_IS_SEEDED);
        if (ridge->kind == CLF_RIDGE_MARKER)
            lakes[basin].marker = ridge->high.key;
        else if (ridge->kind == CLF_RIDGE_AT_SEAM)
            list[count++] = (crossing){ridge, basin, basin_beyond(flood, starts, ridge)};
        else
            list[count++] =
                (crossing){ridge, basin, starts[ridge->band] + (ridge->other & ~CLF_IS_SEEDED)};
    }
    return count;
}

static void offer(lake *own, const clf_ridge *ridge) {
    if (!own->marker &&
        (!own->lowest || clf_is_ridge_lower(ridge, own->lowest->high, own->lowest->low)))
        own->lowest = ridge;
}

/* Drops the crossings that no longer matter, and returns how many are left. */
static size_t find_lowest(lake *lakes, crossing *list, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        crossing own = {list[i].ridge, find_lake(lakes, list[i].a), find_lake(lakes, list[i].b)};
        if (own.a == own.b || (lakes[own.a].marker && lakes[own.b].marker))
            continue;
        offer(&lakes[own.a], own.ridge);
        offer(&lakes[own.b], own.ridge);
        list[kept++] = own;
    }
    return kept;
}

/* Two lakes may choose the same ridge, and then only the first spills. */
static void spill(lake *lakes, size_t from, size_t to, const clf_ridge *ridge) {
    if (lakes[from].lowest != ridge)
        return;
    lakes[from].lowest = NULL;
    lakes[from].parent = find_lake(lakes, to);
}

bool clf_flood_fill(clf_flood *flood, const size_t *starts, size_t size, void *table,
                    clf_error **error) {
    size_t basins = starts[flood->bands];
    lake *lakes = calloc(basins + 1, sizeof *lakes);
    crossing *list = calloc(flood->count + 1, sizeof *list);
    bool ok = clf_allocated(lakes, error) && clf_allocated(list, error);
    for (size_t i = 0; ok && i < basins; i++)
        lakes[i].parent = i;
    for (size_t count = ok ? list_crossings(flood, starts, lakes, list) : 0; count;) {
        count = find_lowest(lakes, list, count);
        for (const crossing *own = list; own < list + count; own++) {
            spill(lakes, own->a, own->b, own->ridge);
            spill(lakes, own->b, own->a, own->ridge);
        }
    }
    for (size_t i = 0; ok && i < basins; i++)
        memcpy((char *)table + i * size, &lakes[find_lake(lakes, i)].marker, size);
    free(list);
    free(lakes);
    return ok;
}
