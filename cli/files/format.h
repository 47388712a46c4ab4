/* The table of file formats. Code outside a format's own files asks it what a format can do, and
 * never which format a file has. */
#ifndef CLI_FILES_FORMAT_H
#define CLI_FILES_FORMAT_H

#include "failure.h"

#include <clfleet/array.h>

struct image_reader;
struct image_writer;

/* The size of the format's own struct, and the function that fills it in. */
typedef struct {
    size_t size;
    bool (*open)(struct image_reader *reader, GError **error);
} reader_format;

typedef struct {
    size_t size;
    bool (*open)(struct image_writer *writer, GError **error);
} writer_format;

extern const reader_format npy_reader_format, tiff_reader_format, netpbm_reader_format,
    png_reader_format, jpeg_reader_format, libvips_reader_format;
extern const writer_format npy_writer_format, tiff_writer_format, png_writer_format,
    jpeg_writer_format, netpbm_writer_format;

typedef struct {
    const char *text; /* In lower case, with its dot. */
    unsigned uses;    /* The flags in format.c. */
} format_extension;

typedef struct {
    const format_extension *extensions; /* The last has no text. */
    /* Given a file's first 15 bytes, padded with zeros. NULL if only an extension selects it. */
    bool (*has_signature)(const char *start);
    const reader_format *reader;
    const writer_format *writer; /* Or NULL. */

    /* What it can hold. */
    size_t sample_bytes; /* Only unsigned integers up to this size; or 0 for every type. */
    bool holds_empty;    /* An image with no elements. */
    bool holds_series;   /* Several images, and levels of a pyramid. */
    bool holds_no_data;  /* The value that marks missing elements. */
    bool is_lossy;       /* Its values come back only nearly. */
    bool takes_encoding; /* Tiles and a compression of the user's choice. */

    /* A header and then the elements, with no word on which axes are channels or which is alpha. */
    bool is_bare_array;
    bool implies_alpha;      /* The last of two or four channels is always alpha. */
    bool has_straight_alpha; /* Its colours are never premultiplied. */
} image_format;

/* In lower case, with its dot; or "". It is never freed. */
const char *extension_of(const char *path);

/* Goes by the file's extension, or else by its signature. */
const image_format *format_to_read(const char *path, int fd);

/* If nothing is written under such a name, the result has no writer and no properties. */
const image_format *format_to_write(const char *path);

/* The usual extensions of outputs, as a list for a message. The caller frees it. */
char *format_list_outputs(void);

bool format_holds(const image_format *format, clf_type type);

#endif
