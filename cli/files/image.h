/* Image files as streams of rows, whatever their format. Rows are numbered through all the planes
 * of a stack, and hold interleaved channels in the machine's byte order. */
#ifndef CLI_FILES_IMAGE_H
#define CLI_FILES_IMAGE_H

#include "files/format.h"
#include "files/output.h"
#include "files/tiff_encoding.h"

#include <clfleet/array.h>

/* Planes, height, width and channels. The library's arrays can have more. */
#define IMAGE_MAX_AXES 4

typedef enum {
    COLOUR_UNKNOWN, /* RGB if there are 3 or 4 channels, and otherwise grey. */
    COLOUR_GREY,
    COLOUR_RGB,
    COLOUR_CMYK,
} colour_model;

/* Pixels to the unit, or 0. A TIFF with no unit may name one in its description. */
typedef struct {
    double x, y;
    enum {
        PER_INCH,
        PER_CENTIMETRE,
        PER_NO_UNIT
    } unit;
} image_resolution;

/* How an output's values relate to its input's, which decides what metadata still holds. */
typedef enum {
    VALUES_WITHIN_RANGE, /* They are the input's, or averages of them. */
    VALUES_SAME_UNITS,   /* They measure the same thing, but may overshoot, as when sharpened. */
    VALUES_CHANGED,
} value_change;

typedef struct stack_description stack_description;
typedef struct image_metadata image_metadata;

typedef struct {
    clf_type type;
    size_t planes, height, width, channels;

    /* How the planes are arranged: as (planes / (depth * interleave), depth, interleave). A volume
     * has `depth` planes along z, which lie `interleave` apart, as a hyperstack's channels make
     * them. Both are at least 1, and a plain stack is one volume. */
    size_t depth, interleave;

    /* Which axes the array has. A vector has only the height, and a scalar is a vector of one. */
    bool is_stack, has_channels, is_vector, is_scalar;

    /* What a viewer needs in order to show the output as it showed the input. */
    colour_model colour;
    size_t alpha;         /* The channel that is opacity, or 0 if none is. */
    bool premultiplied;   /* The colours have been multiplied by it. */
    unsigned orientation; /* As in TIFF and Exif, or 0. */
    image_resolution resolution;

    /* Elements that have this value are missing: GDAL's no-data. It can be NaN. */
    bool has_no_data;
    double no_data;

    /* The reader owns these, and any may be NULL. A writer fits them to its own type and channels,
     * or leaves them out. */
    GBytes *profile;                /* ICC. */
    stack_description *description; /* A TIFF's axes and spacing. */
    const image_metadata *metadata;

    /* Of an output: what the job does to the image that those describe. */
    value_change values;
    bool lost_channels;
    /* The input's, if it is projected or resized along z, or else 0. */
    size_t lost_depth, lost_interleave;
    size_t lost_height, lost_width; /* The input's, if the planes are resized, or else 0. */
    bool is_projected;

    tiff_encoding encoding; /* Of an output whose format takes one. */
} image_layout;

/* Returns the number of axes. */
unsigned image_shape(const image_layout *layout, size_t shape[IMAGE_MAX_AXES]);

/* The reverse. Three axes are a stack, or with `channels_last` one colour image. */
image_layout image_from_shape(clf_type type, unsigned axes, const size_t *shape,
                              bool channels_last);

/* The same planes with other pixels, and with nothing that a reader owns. */
image_layout image_bare_layout(const image_layout *layout, clf_type type, size_t channels);

/* The layout of its projection along z, which has one plane for each volume. */
image_layout image_projected(const image_layout *stack);

/* Records in `output`, a copy of `input` with another size, what became of the input's planes. */
void image_note_reshaping(image_layout *output, const image_layout *input, bool is_projected);

/* How many of the input's pixels one of the output's spans. A projection keeps its spacing. */
typedef struct {
    double z, y, x;
} image_scale;

image_scale image_scale_of(const image_layout *output);

static inline bool image_is_resized(const image_layout *output) {
    return output->lost_height || (output->lost_depth && !output->is_projected);
}

/* Makes a resolution of the input's true of the output. */
void image_rescale(image_resolution *resolution, image_scale scale);

/* How many planes the input of an output has. */
size_t image_source_planes(const image_layout *output);

/* The first of the input's planes that a plane of the output is made from. */
size_t image_source_plane(const image_layout *output, size_t plane);

/* Gives an output that some job made from `input` all that still holds of that. */
void image_inherit(image_layout *output, const image_layout *input);

colour_model image_colour(const image_layout *layout);

/* How many channels its colour model takes. Any others follow those. */
size_t image_colour_channels(const image_layout *layout);

#define DAMAGED "the file is truncated or damaged"

/* Whether a decoder's warning means that it made pixels up. The JPEG and fax decoders only warn
 * when their data ends early, but they also warn of harmless things in ordinary files. */
bool warning_means_lost_pixels(const char *warning);

static inline size_t image_rows(const image_layout *layout) {
    return layout->planes * layout->height;
}

static inline size_t image_row_bytes(const image_layout *layout) {
    return layout->width * layout->channels * clf_type_size(layout->type);
}

/* Which image of a file to read, and how. Zeros take the main image, at full size. */
typedef struct {
    bool has_series, has_level;
    guint64 series, level;
    bool channels_last; /* A 3-axis .npy is one colour image. */
} image_choice;

/* Each format's reader and writer is a struct that starts with one of these. */
typedef struct image_reader {
    image_layout layout;
    const char *path;
    const char *extension; /* In lower case, with its dot. */
    const image_format *format;
    image_choice choice;
    int fd;
    guint64 file_bytes;
    /* Where the elements start, if they lie packed, aligned and as the machine has them, or 0. */
    size_t raw_offset;
    bool is_fortran_order;
    image_metadata *metadata; /* For the format to fill in. The layout gets it afterwards. */
    /* Names what the file holds besides the array and its layout, such as "2 pyramid levels". */
    GPtrArray *left_out;
    GHashTable *other_files; /* The interned paths of the rest of its set. */
    GPtrArray *warnings;     /* Not yet printed. Each follows the file's name in a sentence. */
    /* Any rows may be asked for, but going on from the last call is cheapest. */
    bool (*read)(struct image_reader *reader, size_t first, size_t count, void *rows,
                 GError **error);
    void (*clear)(struct image_reader *reader); /* Or NULL. */
} image_reader;

typedef struct image_writer {
    image_layout layout;
    const char *extension;
    output_file *file;
    /* Rows come in order. */
    bool (*write)(struct image_writer *writer, size_t first, size_t count, const void *rows,
                  GError **error);
    bool (*finish)(struct image_writer *writer, GError **error); /* Or NULL. */
    void (*clear)(struct image_writer *writer);                  /* Or NULL. */
} image_writer;

/* `path` must outlive the reader. */
image_reader *image_open(const char *path, image_choice choice, GError **error);

/* The start of a reader whose struct has `size` bytes. */
image_reader *image_reader_new(const char *path, size_t size);
void image_reader_free(image_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(image_reader, image_reader_free)

/* Adds to the reader's `left_out`. */
G_GNUC_PRINTF(2, 3) void image_leave_out(image_reader *reader, const char *format, ...);

/* Adds to the reader's `warnings`. */
G_GNUC_PRINTF(2, 3) void image_warn(image_reader *reader, const char *format, ...);

/* Prints a reader's warnings, only on the first rank, and empties the list. */
void image_print_warnings(const char *path, GPtrArray *warnings);

image_writer *image_create(const char *path, const image_layout *layout, GError **error);

/* These complete the file, and then give it its name. A writer that is freed before that leaves
 * nothing. */
bool image_writer_finish(image_writer *writer, GError **error);
bool image_writer_commit(image_writer *writer, GError **error);
void image_writer_free(image_writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(image_writer, image_writer_free)

#endif
