#include "plan/box.h"

clf_byte_box clf_box_simplify(const clf_byte_box *box) {
    clf_byte_box simple = {.offset = box->offset, .run = box->run};
    unsigned kept = 0;
    for (unsigned i = 0; i < CLF_BOX_LEVELS && box->levels[i].count; i++) {
        struct clf_box_level level = box->levels[i];
        size_t *count = kept ? &simple.levels[kept - 1].count : &simple.run;
        size_t pitch = kept ? simple.levels[kept - 1].pitch : 1;
        if (level.count == 1 || level.pitch == *count * pitch)
            *count *= level.count;
        else
            simple.levels[kept++] = level;
    }
    return simple;
}

clf_byte_box clf_box_pack(const clf_byte_box *box, size_t offset) {
    clf_byte_box packed = *box;
    packed.offset = offset;
    for (size_t i = 0, pitch = box->run; i < CLF_BOX_LEVELS && box->levels[i].count; i++) {
        packed.levels[i].pitch = pitch;
        pitch *= box->levels[i].count;
    }
    return packed;
}

clf_byte_box clf_box_pack_part(const clf_byte_box *box, const clf_byte_box *part, size_t offset) {
    clf_byte_box packed = clf_box_pack(box, offset), found = *part;
    size_t rest = part->offset;
    for (unsigned i = clf_box_levels(box); i--;) {
        offset += rest / box->levels[i].pitch * packed.levels[i].pitch;
        rest %= box->levels[i].pitch;
        found.levels[i].pitch = packed.levels[i].pitch;
    }
    found.offset = offset + rest;
    return found;
}

clf_byte_box clf_box_next_part(const clf_byte_box *box, size_t skip, size_t most) {
    clf_byte_box simple = clf_box_simplify(box);
    size_t run = simple.run, within = skip % run, runs_before = skip / run;
    clf_byte_box part = {.offset = simple.offset + within, .run = clf_min(run - within, most)};
    for (size_t i = 0, index = runs_before; i < clf_box_levels(&simple); i++) {
        part.offset += index % simple.levels[i].count * simple.levels[i].pitch;
        index /= simple.levels[i].count;
    }
    struct clf_box_level rows = simple.levels[0];
    if (rows.count && part.run == run)
        rows.count = clf_min(rows.count - runs_before % rows.count, most / run);
    if (rows.count > 1 && part.run == run)
        part.levels[0] = rows;
    return part;
}
