/* A block is a box of one volume, which takes a band's place where a slice fits no device. Blocks
 * are numbered in the order of their first elements. A device holds one with its halo, which is
 * one element deep. The host and the kernels both compile this file. */
#ifndef CLF_OPS_SEGMENT_BLOCK_H
#define CLF_OPS_SEGMENT_BLOCK_H

#ifndef __OPENCL_VERSION__
#include "ops/segment/band.h"
#endif

/* These arrays are by plane, row and column. */
typedef struct {
    clf_i64 lengths[3]; /* Of a volume. */
    int size[3];        /* Of a block. The last along an axis may be shorter. */
} clf_blocks;

typedef struct {
    clf_i64 start;          /* The first element of its halo, or its own if that comes first. */
    int extent[3], held[3]; /* Without the halo, and with it. */
    int lead[3];            /* 1 if the halo has a place before it. */
} clf_block;

static inline clf_block clf_block_at(const clf_blocks *blocks, clf_i64 index) {
    clf_block block;
    clf_i64 pitch = 1;
    block.start = 0;
    for (int a = 2; a >= 0; a--) {
        const clf_i64 length = blocks->lengths[a], size = blocks->size[a];
        const clf_i64 parts = (length + size - 1) / size, first = index % parts * size;
        block.lead[a] = first > 0;
        block.extent[a] = (int)(length - first < size ? length - first : size);
        block.held[a] = block.lead[a] + block.extent[a] + (first + size < length);
        block.start += (first - block.lead[a]) * pitch;
        pitch *= length;
        index /= parts;
    }
    block.start += index * pitch;
    return block;
}

/* The elements in one of a block's two faces across an axis, or 0 if that axis is not cut. */
static inline int clf_face_area(const clf_blocks *blocks, int axis) {
    const int *size = blocks->size;
    return size[axis] < blocks->lengths[axis] ? size[(axis + 1) % 3] * size[(axis + 2) % 3] : 0;
}

/* Numbers the elements of a block's faces, by their `place` in it. Returns -1 for any other. */
static inline int clf_face_index(const clf_blocks *blocks, const int *place) {
    for (int a = 0, first = 0; a < 3; a++) {
        const int area = clf_face_area(blocks, a), b = (a + 1) % 3, c = (a + 2) % 3;
        if (area && (!place[a] || place[a] == blocks->size[a] - 1))
            return first + (place[a] ? area : 0) + place[b] * blocks->size[c] + place[c];
        first += 2 * area;
    }
    return -1;
}

#endif
