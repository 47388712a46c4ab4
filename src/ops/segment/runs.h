/* A row of a mask is packed into words of 64 bits, and a run is a word's consecutive set bits. Runs
 * are what is joined into components. The host and the kernels both compile this file. */
#ifndef CLF_OPS_SEGMENT_RUNS_H
#define CLF_OPS_SEGMENT_RUNS_H

#ifdef __OPENCL_VERSION__
#define clf_count_bits(bits) ((int)popcount(bits))
#else
#include "ops/segment/band.h"
#include "ops/segment/counts.h"
#define clf_count_bits __builtin_popcountll
#endif

#define CLF_WORD_BITS 64

/* A structure is symmetric, so its links back to earlier elements say all. Those go to four earlier
 * rows, with three bits for each: one column to the left, the same column, and one to the right.
 * The next bit is the link along the row. Without that, each element is a run of its own. */
#define CLF_LINKED_ROWS 4
#define CLF_LINK_ALONG (1 << 3 * CLF_LINKED_ROWS)
#define CLF_LINKS_ACROSS_PLANES 07770
#define CLF_LINKS_ACROSS_ROWS 07077
#define CLF_LINKS_ACROSS_COLUMNS (CLF_LINK_ALONG | 05555)
#define CLF_LINKED_DZ(row) ((row) ? -1 : 0)
#define CLF_LINKED_DY(row) ((row) ? (row)-2 : -1)

static inline int clf_links_to(int links, int row) {
    return links >> 3 * row & 7;
}

static inline int clf_most_runs(int links) {
    return links & CLF_LINK_ALONG ? CLF_WORD_BITS / 2 : CLF_WORD_BITS;
}

static inline clf_u64 clf_run_starts(clf_u64 bits, int links) {
    return links & CLF_LINK_ALONG ? bits & ~(bits << 1) : bits;
}

static inline int clf_lowest_bit(clf_u64 bits) {
    return clf_count_bits(~bits & (bits - 1));
}

/* Which of the word's runs has the set bit `x`. */
static inline clf_u32 clf_run_at(clf_u64 bits, int links, int x) {
    return (clf_u32)clf_count_bits(clf_run_starts(bits, links) << (CLF_WORD_BITS - 1 - x)) - 1;
}

/* The bits of `own` that are to be joined to the element `dx` columns on in a linked row. That row
 * has the words `before`, `beside` and `after` here. A link that others imply is left out. */
static inline clf_u64 clf_contacts(clf_u64 own, clf_u64 before, clf_u64 beside, clf_u64 after,
                                   int links, int row, int dx) {
    const int top = CLF_WORD_BITS - 1, row_links = clf_links_to(links, row);
    clf_u64 found = own & (dx < 0 ? beside << 1 | before >> top
                           : dx   ? beside >> 1 | after << top
                                  : beside);
    if (!(row_links >> (dx + 1) & 1))
        return 0;
    if (!(links & CLF_LINK_ALONG))
        return found;
    if (dx && row_links & 2)
        found &= ~beside & ~(dx < 0 ? own << 1 : own >> 1);
    return found & ~(found << 1);
}

static inline int clf_row_words(const clf_band *band) {
    return (band->extent[CLF_COLUMN] + CLF_WORD_BITS - 1) / CLF_WORD_BITS;
}

static inline int clf_band_words(const clf_band *band) {
    return clf_band_rows(band) * clf_row_words(band);
}

/* A band's faces are its first `face` words and its last, which may be all of them. */
static inline int clf_face_count(int words, int face) {
    return words < 2 * face ? words : 2 * face;
}

/* A band's part of the partial is its number of components, in a whole clf_face_word. Then come the
 * words of its faces, and then the number of each of their runs' components. Those are counted from
 * 0, in the order of their first elements, and may have CLF_IS_SEEDED. */
typedef struct {
    clf_u64 bits;
    clf_u32 first_run, unused;
} clf_face_word;

/* What is joined, and what becomes of it. */
#define CLF_LABELLING 0   /* What is not 0, and each component gets its number. */
#define CLF_FILLING 1     /* What is 0, and the components with no seed join the rest. */
#define CLF_PROPAGATING 2 /* The seeds and the mask, and the components with a seed are kept. */

typedef struct {
    clf_band_frame tile;
    int links;
    int seeds_border; /* An element is a seed if one of its links leaves the volume. */
    int value;        /* Of a mask that is made. */
    int words, face;  /* In the largest band, and in each of its faces. */
    int has_table;    /* Without one, the band is the whole image. */
    clf_count_frame counts;
    int partial_words; /* A band's part of the partial, in the size of a clf_face_word. */
} clf_component_frame;

#endif
