#define EACH(index, count) _Pragma("unroll") for (int index = 0; index < (count); index++)

/* The table of a footprint's LAYERS (see layers.h), which follows its chords. Each layer is this
 * header, then a z and a y for each row that it adds, and then an x for each of its columns. */

typedef struct {
    int starts_nest, rows, columns;
} layer;

INLINE NUMBERS layer *first_layer(NUMBERS REAL *weights) {
    return (NUMBERS layer *)(find_chords(weights) + CHORDS);
}

INLINE NUMBERS int *rows_of(NUMBERS layer *own) {
    return (NUMBERS int *)(own + 1);
}

INLINE NUMBERS int *columns_of(NUMBERS layer *own) {
    return rows_of(own) + 2 * own->rows;
}

INLINE NUMBERS layer *next_layer(NUMBERS layer *own) {
    return (NUMBERS layer *)(columns_of(own) + own->columns);
}
