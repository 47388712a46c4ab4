/* The header of NumPy's .npy format, versions 1.0 to 3.0. These do no input or output. */
#ifndef CLI_FILES_NPY_HEADER_H
#define CLI_FILES_NPY_HEADER_H

#include "files/image.h"

/* NumPy refuses a header of more than 10,000 characters too. */
#define NPY_MAX_HEADER 10240

typedef struct {
    clf_type type;
    size_t element_bytes; /* As stored: half floats are read as f32. */
    bool swapped;         /* Its byte order is not this machine's. */
    bool is_bool;         /* Any byte but 0 is true. It is read as a u8 of 0 or 1. */
    bool fortran_order;
    unsigned axes;
    size_t shape[IMAGE_MAX_AXES];
    size_t data_offset, data_bytes;
} npy_header;

/* `start` is the first NPY_MAX_HEADER bytes of a file, or all of a shorter one. */
bool npy_header_parse(const char *start, size_t size, npy_header *header, GError **error);

/* The header for an array in C order and this machine's byte order. */
GBytes *npy_header_format(clf_type type, unsigned axes, const size_t *shape);

#endif
