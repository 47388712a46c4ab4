#include "ops/segment/blocks.h"

bool clf_blocks_halve(clf_blocks *blocks) {
    int *size = blocks->size, longest = size[0] >= size[1] ? 0 : 1;
    /* Rows are copied one by one, so they are left longer. */
    if (size[longest] == 1 || size[2] / 2 > size[longest])
        longest = 2;
    if (size[longest] == 1)
        return false;
    size[longest] -= size[longest] / 2;
    return true;
}

static size_t parts_along(const clf_blocks *blocks, int axis) {
    return clf_divide_up((size_t)blocks->lengths[axis], (size_t)blocks->size[axis]);
}

size_t clf_blocks_count(const clf_blocks *blocks) {
    return parts_along(blocks, 0) * parts_along(blocks, 1) * parts_along(blocks, 2);
}

size_t clf_blocks_largest(const clf_blocks *blocks) {
    return (size_t)blocks->size[0] * (size_t)blocks->size[1] * (size_t)blocks->size[2];
}

size_t clf_blocks_face_elements(const clf_blocks *blocks) {
    size_t count = 0;
    for (int axis = 0; axis < 3; axis++)
        count += 2 * (size_t)clf_face_area(blocks, axis);
    return count;
}

clf_bands clf_blocks_as_band(const clf_blocks *blocks) {
    clf_bands bands = {.shape = {1}, .parts = 1, .axis = CLF_VOLUME, .size = 1};
    for (int axis = 0; axis < 3; axis++)
        bands.shape[CLF_PLANE + axis] =
            (clf_i64)clf_min((size_t)blocks->size[axis] + 2, (size_t)blocks->lengths[axis]);
    return bands;
}

clf_region clf_block_region(const clf_blocks *blocks, size_t index, bool with_halo) {
    const clf_block block = clf_block_at(blocks, (clf_i64)index);
    const int *sides = with_halo ? block.held : block.extent;
    const clf_i64 row = blocks->lengths[2], plane = row * blocks->lengths[1];
    clf_i64 lead = with_halo ? 0 : block.lead[0] * plane + block.lead[1] * row + block.lead[2];
    const clf_byte_box box = {(size_t)(block.start + lead),
                              (size_t)sides[2],
                              {{(size_t)sides[1], (size_t)row}, {(size_t)sides[0], (size_t)plane}}};
    return (clf_region){1, {clf_box_simplify(&box)}};
}

size_t clf_blocks_locate(const clf_blocks *blocks, clf_i64 element, size_t *face_index) {
    size_t block = 0, pitch = 1;
    int place[3];
    for (int axis = 2; axis >= 0; axis--) {
        clf_i64 along = element % blocks->lengths[axis];
        place[axis] = (int)(along % blocks->size[axis]);
        block += (size_t)(along / blocks->size[axis]) * pitch;
        pitch *= parts_along(blocks, axis);
        element /= blocks->lengths[axis];
    }
    *face_index = (size_t)clf_face_index(blocks, place);
    return block + (size_t)element * pitch;
}
