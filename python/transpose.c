#include "transpose.h"

#include <stdlib.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define VECTOR 16
#define LINE 64

/* A block of each array stays in the second cache while it is copied. */
#define BLOCK_BYTES 65536

/* These are fast only once they are compiled for a constant size. */
#define SPECIALISED static inline __attribute__((always_inline))

#ifdef __SSE2__
/* Interleaves the first halves of two vectors, or the second. */
SPECIALISED __m128i zip(__m128i a, __m128i b, ptrdiff_t half, ptrdiff_t size) {
    if (size == 1)
        return half ? _mm_unpackhi_epi8(a, b) : _mm_unpacklo_epi8(a, b);
    if (size == 2)
        return half ? _mm_unpackhi_epi16(a, b) : _mm_unpacklo_epi16(a, b);
    if (size == 4)
        return half ? _mm_unpackhi_epi32(a, b) : _mm_unpacklo_epi32(a, b);
    return half ? _mm_unpackhi_epi64(a, b) : _mm_unpacklo_epi64(a, b);
}

/* Transposes a square of vectors, as log2 of its side perfect shuffles do. */
SPECIALISED void transpose_vectors(char *to, ptrdiff_t pitch, const char *lines, ptrdiff_t size) {
    const ptrdiff_t side = VECTOR / size;
    __m128i rows[VECTOR], shuffled[VECTOR];
#pragma GCC unroll 16
    for (ptrdiff_t i = 0; i < side; i++)
        rows[i] = _mm_load_si128((const void *)(lines + i * LINE));
#pragma GCC unroll 4
    for (ptrdiff_t done = 1; done < side; done *= 2) {
#pragma GCC unroll 16
        for (ptrdiff_t i = 0; i < side; i++)
            shuffled[i] = zip(rows[i / 2], rows[(i + side) / 2], i % 2, size);
#pragma GCC unroll 16
        for (ptrdiff_t i = 0; i < side; i++)
            rows[i] = shuffled[i];
    }
#pragma GCC unroll 16
    for (ptrdiff_t i = 0; i < side; i++)
        _mm_storeu_si128((void *)(to + i * pitch), rows[i]);
}
#else
SPECIALISED void transpose_vectors(char *to, ptrdiff_t pitch, const char *lines, ptrdiff_t size) {
    for (ptrdiff_t y = 0; y < VECTOR / size; y++)
        for (ptrdiff_t x = 0; x < VECTOR / size; x++)
            memcpy(to + y * pitch + x * size, lines + x * LINE + y * size, (size_t)size);
}
#endif

/* Transposes a square whose rows have `bytes`. They are gathered first, since with a pitch that is
 * a power of two they would push each other out of the cache. No processor foresees so many rows,
 * so their later lines are asked for. */
SPECIALISED void transpose_square(char *to, ptrdiff_t to_pitch, const char *from,
                                  ptrdiff_t from_pitch, ptrdiff_t bytes, ptrdiff_t size) {
    const ptrdiff_t side = bytes / size, ahead = 2 * bytes;
    _Alignas(LINE) char lines[LINE][LINE];
    for (ptrdiff_t i = 0; i < side; i++) {
        memcpy(lines[i], from + i * from_pitch, (size_t)bytes);
        __builtin_prefetch(from + i * from_pitch + ahead, 0, 2);
        __builtin_prefetch(to + i * to_pitch + ahead, 1, 2);
    }
    for (ptrdiff_t y = 0; y < side; y += VECTOR / size)
        for (ptrdiff_t x = 0; x < side; x += VECTOR / size)
            transpose_vectors(to + y * to_pitch + x * size, to_pitch, lines[x] + y * size, size);
}

static ptrdiff_t least(ptrdiff_t a, ptrdiff_t b) {
    return a < b ? a : b;
}

/* The last square along each axis may overlap the one before it. */
SPECIALISED void copy_squares(char *to, const char *from, transpose_axis down,
                              transpose_axis across, ptrdiff_t bytes, ptrdiff_t size) {
    const ptrdiff_t side = bytes / size;
    for (ptrdiff_t top = 0; top < down.length; top += side) {
        for (ptrdiff_t left = 0; left < across.length; left += side) {
            ptrdiff_t y = least(top, down.length - side), x = least(left, across.length - side);
            transpose_square(to + y * down.to + x * size, down.to,
                             from + y * size + x * across.from, across.from, bytes, size);
        }
    }
}

SPECIALISED void copy_plane(char *to, const char *from, transpose_axis down, transpose_axis across,
                            ptrdiff_t size) {
    ptrdiff_t packed =
        down.from == size && across.to == size ? least(down.length, across.length) * size : 0;
    if (packed >= LINE) {
        copy_squares(to, from, down, across, LINE, size);
    } else if (packed >= VECTOR) {
        copy_squares(to, from, down, across, VECTOR, size);
    } else {
        for (ptrdiff_t y = 0; y < down.length; y++, to += down.to, from += down.from)
            for (ptrdiff_t x = 0; x < across.length; x++)
                memcpy(to + x * across.to, from + x * across.from, (size_t)size);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): once for each axis.
static void copy_block(char *to, const char *from, size_t size, const transpose_axis *axes,
                       unsigned count) {
    if (count > 2) {
        for (ptrdiff_t i = 0; i < axes->length; i++)
            copy_block(to + i * axes->to, from + i * axes->from, size, axes + 1, count - 1);
    } else if (size == 1) {
        copy_plane(to, from, axes[0], axes[1], 1);
    } else if (size == 2) {
        copy_plane(to, from, axes[0], axes[1], 2);
    } else if (size == 4) {
        copy_plane(to, from, axes[0], axes[1], 4);
    } else {
        copy_plane(to, from, axes[0], axes[1], 8);
    }
}

ptrdiff_t transpose_span(const transpose_axis *axis) {
    return (axis->length - 1) * least(labs(axis->to), labs(axis->from));
}

// NOLINTNEXTLINE(misc-no-recursion): each call halves the array.
void transpose_copy(char *to, const char *from, size_t element_bytes, transpose_axis *axes,
                    unsigned count) {
    size_t bytes = element_bytes;
    transpose_axis *cut = axes;
    for (transpose_axis *axis = axes; axis < axes + count; axis++) {
        bytes *= (size_t)axis->length;
        cut = transpose_span(axis) > transpose_span(cut) ? axis : cut;
    }
    if (bytes <= BLOCK_BYTES) {
        copy_block(to, from, element_bytes, axes, count);
        return;
    }
    ptrdiff_t length = cut->length, half = length / 2;
    half -= half > LINE ? half % LINE : 0;
    cut->length = half;
    transpose_copy(to, from, element_bytes, axes, count);
    cut->length = length - half;
    transpose_copy(to + half * cut->to, from + half * cut->from, element_bytes, axes, count);
    cut->length = length;
}
