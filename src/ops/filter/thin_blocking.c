#include "ops/filter/thin_blocking.h"

#include "base/type.h"

/* With longer rows the usual kernels are as fast, and with fewer there is little time to save. */
#define LONGEST_THIN_ROW 64
#define FEWEST_THIN_ROWS 1024

/* Only rows as short as this gain on a GPU, whose own kernels do far less work than the plain ones,
 * or with a halo of so many elements that a CPU's tile is too large for its cache. */
#define LONGEST_VERY_THIN_ROW 16
#define LARGE_HALO_ELEMENTS 4096

/* A band has about so many elements, so that a tile stays in the first cache. It is taller where
 * its halo would be more than a small share of that, and shorter if some cores would have none. */
#define BAND_ELEMENTS 256
#define BAND_HALOS 4
#define LEAST_BAND_ROWS 32

#define MOST_COMPONENTS ((size_t)64)

size_t clf_find_thin_row(const clf_stage *stage, const clf_geometry *geometry) {
    size_t row = clf_stage_row(stage), rows = geometry->slices * stage->slice_rows;
    size_t halo = clf_min(stage->size[CLF_Y] - 1, stage->length[CLF_Y]);
    size_t longest = row * halo < LARGE_HALO_ELEMENTS ? LONGEST_THIN_ROW : LONGEST_VERY_THIN_ROW;
    /* Bands that are as tall as their halo must fill a vector better than a row does. */
    bool is_thin = row <= longest && rows >= clf_max(FEWEST_THIN_ROWS, row * halo);
    return is_thin ? row : 0;
}

bool clf_is_thin_on(const clf_stage *stage, const clf_traits *device) {
    return stage->thin_row &&
           (device->shape != CLF_SHAPE_GPU || stage->thin_row <= LONGEST_VERY_THIN_ROW);
}

/* At least what lay_out in window_thin.cl takes. */
static size_t workspace_bytes(const clf_stage *stage, const clf_blocking *blocks, size_t rows) {
    size_t pitch = stage->thin_row, span = rows + stage->size[CLF_Y] - 1;
    size_t line = pitch + clf_stage_row_halo(stage);
    bool is_separable = stage->kind->is_fold || stage->kind->goes_down_first;
    size_t tile = span * pitch + (is_separable ? 0 : stage->size[CLF_Z] * span * line);
    size_t work = tile + (blocks->run + 1) * line + 2 * MOST_COMPONENTS;
    return blocks->components * (work * clf_type_size(stage->work) +
                                 (rows * pitch + MOST_COMPONENTS) * clf_type_size(stage->out));
}

static size_t choose_band_rows(const clf_stage *stage, size_t bands_at_once, size_t rows) {
    size_t halo = stage->size[CLF_Y] - 1, height = clf_max(stage->length[CLF_Y], 1);
    size_t best = clf_max(BAND_ELEMENTS / stage->thin_row, BAND_HALOS * halo);
    size_t wanted = clf_max(clf_min(best, rows / bands_at_once), LEAST_BAND_ROWS);
    /* A plane that is a little taller is better whole, since it then needs no halo. */
    return clf_divide_up(height, clf_max(height / wanted, 1));
}

bool clf_thin_cpu_blocking(const clf_stage *stage, const clf_traits *device, size_t rows,
                           clf_blocking *blocks) {
    size_t room = device->private_memory / 2, run = blocks->run;
    if (!stage->thin_row || workspace_bytes(stage, blocks, run) > room)
        return false;
    size_t at_once = blocks->components * clf_max(device->compute_units, 1);
    size_t band_rows = clf_round_up(choose_band_rows(stage, at_once, rows), run);
    while (workspace_bytes(stage, blocks, band_rows) > room)
        band_rows = clf_round_up(band_rows / 2, run);
    blocks->shape = CLF_SHAPE_CPU;
    blocks->kernels[0] = "window";
    blocks->group = blocks->strips = 1;
    blocks->strip_width = clf_stage_row(stage);
    blocks->band_rows = band_rows;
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
