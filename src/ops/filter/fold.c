#include "ops/filter/fold.h"

#include "base/type.h"

/* As BATCH and MOST_SHARING in fold.cl. */
#define BATCH 64
#define MOST_SHARING 16

/* Each tap in turn. */
static clf_fold_order plain_order(size_t size) {
    return (clf_fold_order){1, (int)size, (int)size};
}

/* That of FOLD_RUN in fold.cl. */
static clf_fold_order run_order(size_t size, size_t run) {
    size_t sharing = clf_min(run, MOST_SHARING);
    while (sharing > size)
        sharing /= 2;
    return (clf_fold_order){(int)sharing, 1, BATCH};
}

/* Sets the order along each axis on which that part of the stage's window has more than one tap. */
static void follow(const clf_stage *stage, size_t height, size_t width, const clf_traits *device,
                   clf_general_frame *frame) {
    clf_stage specialized = *stage;
    specialized.is_general = false;
    specialized.thin_row = 0; /* The kernels for thin arrays keep to the usual order. */
    specialized.size[CLF_Y] = height;
    specialized.size[CLF_X] = width;
    specialized.unrolls = clf_window_unrolls(height, width);
    clf_blocking blocks = clf_stage_blocking(&specialized, device, 1);
    bool is_apart = blocks.shape == CLF_SHAPE_GPU && blocks.is_fixed;
    size_t piece = clf_piece_macro(&specialized).value;
    frame->goes_down_first = is_apart;
    if (height > 1)
        frame->of.folds.down = run_order(height, blocks.run);
    if (width > 1 && blocks.shape != CLF_SHAPE_CPU)
        frame->of.folds.along = run_order(width, is_apart ? blocks.run : 1);
    else if (width > 1 && piece > 1)
        frame->of.folds.along = (clf_fold_order){1, (int)piece, (int)piece};
}

void clf_fold_describe(const clf_stage *stage, const clf_traits *device, clf_general_frame *frame) {
    size_t height = stage->size[CLF_Y], width = stage->size[CLF_X];
    frame->of.folds.down = plain_order(height);
    frame->of.folds.along = plain_order(width);
    frame->of.folds.is_split =
        height > 1 && width > 1 && clf_max(height, width) > CLF_MAX_FOLD_SIZE;
    if (!clf_type_is_float(stage->work)) {
        frame->goes_down_first = true;
    } else if (frame->of.folds.is_split) {
        follow(stage, height, 1, device, frame);
        follow(stage, 1, width, device, frame);
        frame->goes_down_first = true;
    } else {
        follow(stage, height, width, device, frame);
    }
}
