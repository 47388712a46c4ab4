/* A libtiff handle whose errors are kept, not printed. */
#ifndef CLI_FILES_TIFF_H
#define CLI_FILES_TIFF_H

#include "files/image.h"

#include <tiffio.h>

/* The most that a row of a page's tiles or strips may decode to. A header alone must not be able
 * to make us allocate more. */
#define TIFF_MAX_BAND_BYTES ((size_t)1 << 30)

/* It must not move while it is open. */
typedef struct {
    TIFF *handle;
    char *message;    /* libtiff's last error, or NULL. */
    int last_errno;   /* What errno was then. */
    bool lost_pixels; /* A decoder has carried on past damage, which `message` describes. */

    /* An input's. Each handle has its own position, so that threads can share the descriptor. */
    const char *path; /* NULL for the reader's own file, whose descriptor is borrowed. */
    int fd;
    guint64 bytes, position;
    bool maps;     /* libtiff may map it, which counts as resident memory as it is read. */
    char *mapping; /* Or NULL. */

    /* Of an output in memory, which also keeps `bytes` and `position`. */
    char *memory;
    size_t room;

    /* Its writer keeps intensities in the samples, and means these only as a way to show them. */
    bool palette_is_for_display, inversion_is_for_display;
} tiff_file;

/* For reading. The descriptor stays the caller's. */
bool tiff_open_descriptor(tiff_file *file, int fd, guint64 bytes, GError **error);

/* For writing. This descriptor stays the caller's too. */
bool tiff_open_output(tiff_file *file, int fd, bool big);

/* For writing into the caller's memory. A write past `room` bytes fails. */
bool tiff_open_memory(tiff_file *file, char *memory, size_t room);

void tiff_close(tiff_file *file);

/* Goes over to the reader's file, or with an interned `path` to another file of its set. `file` is
 * open, or is zeros but for `maps`. Nothing changes if it is on that file already. */
bool tiff_turn_to_file(tiff_file *file, const image_reader *reader, const char *path,
                       GError **error);

/* Reports libtiff's last error, as damage unless it is about what libtiff lacks. Returns false. */
bool tiff_damaged(const tiff_file *file, GError **error);

/* These read a tag of the directory that libtiff is on. */
unsigned tiff_short_tag(TIFF *handle, uint32_t tag, uint16_t otherwise);
uint32_t tiff_long_tag(TIFF *handle, uint32_t tag, uint32_t otherwise);
const char *tiff_text_tag(TIFF *handle, uint32_t tag); /* Or "". */

/* The values of a tag that libtiff does not know, or NULL. */
const void *tiff_private_tag(TIFF *handle, uint32_t tag, uint32_t *count);

/* A tag as the file has it, for where libtiff drops it or pads its values. */
typedef struct {
    guint64 count; /* 0 if the tag is not there. */
    guint32 value; /* If it is one short or long. */
    unsigned tag;
    TIFFDataType type;
    guint64 place, values_place; /* Of the entry, and of values that are too many to lie in it. */
} tiff_entry;

/* All those of the directory at that offset, or NULL. */
GArray *tiff_stored_entries(const tiff_file *file, guint64 start, GError **error);

/* Of the directory that libtiff is on. */
bool tiff_stored_entry(const tiff_file *file, uint32_t tag, tiff_entry *entry, GError **error);

/* The value of the SampleFormat tag for a type. */
uint16_t tiff_sample_format(clf_type type);

/* Sets the tags of a page's size and samples. */
bool tiff_set_shape(TIFF *handle, size_t height, size_t width, size_t samples, clf_type type);

#endif
