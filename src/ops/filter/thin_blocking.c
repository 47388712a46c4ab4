#include "ops/filter/thin_blocking.h"

#include "base/type.h"

/* With longer rows the usual kernels are as fast, and with fewer there is little time to save. */
#define LONGEST_THIN_ROW 64
#define FEWEST_THIN_ROWS 1024

/* A band has about so many elements, so that a tile stays in the first cache. It is taller where
 * its halo would be more than a small share of that. */
#define BAND_ELEMENTS 256
#define BAND_HALOS 4
#define LEAST_BAND_ROWS 32

#define MOST_COMPONENTS 64

size_t clf_find_thin_row(const clf_stage *stage, const clf_geometry *geometry) {
    bool is_thin = clf_stage_row(stage) <= LONGEST_THIN_ROW &&
                   geometry->slices * stage->slice_rows >= FEWEST_THIN_ROWS;
    return is_thin ? clf_stage_row(stage) : 0;
}

/* At least what lay_out in window_thin.cl takes. */
static size_t workspace_bytes(const clf_stage *stage, const clf_blocking *blocks, size_t rows) {
    size_t pitch = stage->thin_row, span = rows + stage->size[CLF_Y] - 1;
    size_t line = pitch + (stage->size[CLF_X] - 1) * stage->channels;
    bool is_separable = stage->kind->is_fold || stage->kind == &clf_gaussian_kind;
    size_t tile = span * pitch + (is_separable ? 0 : stage->size[CLF_Z] * span * line);
    size_t work = tile + (blocks->run + 1) * line + 2 * MOST_COMPONENTS;
    return blocks->components * (work * clf_type_size(stage->work) +
                                 (rows * pitch + MOST_COMPONENTS) * clf_type_size(stage->out));
}

bool clf_thin_cpu_blocking(const clf_stage *stage, const clf_traits *device, clf_blocking *blocks) {
    size_t room = device->private_memory / 2, run = blocks->run;
    if (!stage->thin_row || workspace_bytes(stage, blocks, run) > room)
        return false;
    size_t rows = clf_max(clf_max(BAND_ELEMENTS / stage->thin_row, LEAST_BAND_ROWS),
                          BAND_HALOS * (stage->size[CLF_Y] - 1));
    /* A plane that is a little taller is better whole, since it then needs no halo. */
    size_t height = clf_max(stage->length[CLF_Y], 1), bands = clf_max(height / rows, 1);
    rows = clf_round_up(clf_divide_up(height, bands), run);
    while (workspace_bytes(stage, blocks, rows) > room)
        rows = clf_round_up(rows / 2, run);
    blocks->shape = CLF_SHAPE_CPU;
    blocks->kernels[0] = "window";
    blocks->group = blocks->strips = 1;
    blocks->strip_width = clf_stage_row(stage);
    blocks->band_rows = rows;
    blocks->anchor = run;
    blocks->macros[0] = (clf_macro){"THIN_WORKSPACE", room};
    blocks->macros[1] = clf_piece_macro(stage);
    blocks->is_fixed = true;
    return true;
}

void clf_pack_thin_bands(size_t elements, clf_blocking *blocks) {
    blocks->strips = 1;
    blocks->part_items = clf_divide_up(elements, blocks->components);
    blocks->strip_width = blocks->part_items * blocks->components;
}
