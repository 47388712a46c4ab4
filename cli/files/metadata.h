/* What a file says about its image: who made it, when, where and with what. A reader collects it,
 * and a writer takes what its format can hold. */
#ifndef CLI_FILES_METADATA_H
#define CLI_FILES_METADATA_H

#include "files/image.h"

#include <tiff.h>

/* ImageJ's labels, colour tables and overlays, and the size of each. */
#define TIFFTAG_IMAGEJ_METADATA_SIZES 50838
#define TIFFTAG_IMAGEJ_METADATA 50839

/* More than a tag takes in a file, without its values. */
#define TAG_ENTRY_BYTES 32

/* TIFF and Exif share their tags, so tags are the form in which metadata goes between formats. */
typedef struct {
    unsigned number;
    TIFFDataType type;
    GBytes *values; /* Doubles, or bytes if tag_has_bytes. Text ends with a zero byte. */
} metadata_tag;

/* Each directory numbers its tags in its own way. */
typedef enum {
    TAGS_IMAGE,
    TAGS_EXIF,
    TAGS_GPS,
    TAG_DIRECTORIES
} tag_directory;

/* A PNG's chunk or a JPEG's segment, which only that format can hold. */
typedef struct {
    guint32 code; /* The four letters of the chunk's name, or the segment's marker. */
    GBytes *data;
} metadata_block;

/* The tags of a TIFF's planes after the first. A stack can have many megabytes of them, so they
 * are read only as they are written. */
typedef struct later_tags {
    size_t bytes; /* No less than they take in all. */
    /* It also sets the plane's orientation and resolution in `layout`, if they are its own. */
    bool (*read)(struct later_tags *source, size_t plane, GArray *tags, image_layout *layout,
                 GError **error);
    void (*free)(struct later_tags *source);
} later_tags;

struct image_metadata {
    const writer_format *format;   /* The one that can hold all of this, or NULL. */
    GArray *tags[TAG_DIRECTORIES]; /* Of metadata_tag. */
    later_tags *later;             /* Or NULL. */
    GBytes *exif;                  /* The block that the tags came from, or NULL. */
    GPtrArray *comments;           /* Of strings. */
    GArray *blocks;                /* Of metadata_block. */

    /* The colours in which a viewer shows one channel: all the 16-bit reds, then the greens, then
     * the blues. Or NULL. */
    GBytes *display_table;
    bool shows_inverted; /* Greater values are shown darker. */
};

image_metadata *metadata_new(void);
void metadata_free(image_metadata *metadata);

/* Metadata with nothing in it, for an image that comes from no file. */
const image_metadata *metadata_none(void);

bool metadata_is_empty(const image_metadata *metadata);

void metadata_add_comment(image_metadata *metadata, const char *text, size_t length);

GArray *blocks_new(void);

/* Takes over `data`. */
void blocks_add(GArray *blocks, guint32 code, GBytes *data);

GArray *tags_new(void);

/* Takes over `values`. A tag that is there already stays as it is. */
void tags_add(GArray *tags, unsigned number, TIFFDataType type, GBytes *values);
void tags_add_all(GArray *tags, const GArray *more);
void tags_add_text(GArray *tags, unsigned number, const char *text, size_t length);

/* These return NULL if there is no such tag, or if it is not text. */
const metadata_tag *tags_find(const GArray *tags, unsigned number);
const char *tags_find_text(const GArray *tags, unsigned number);

/* No less than they take in a file. */
size_t tags_bytes(const GArray *tags);

void tags_remove(GArray *tags, unsigned number);

static inline bool tag_has_bytes(TIFFDataType type) {
    return type == TIFF_BYTE || type == TIFF_ASCII || type == TIFF_UNDEFINED;
}

static inline size_t tag_count(const metadata_tag *tag) {
    return g_bytes_get_size(tag->values) / (tag_has_bytes(tag->type) ? 1 : sizeof(double));
}

static inline double tag_number_at(const metadata_tag *tag, size_t index) {
    const void *values = g_bytes_get_data(tag->values, NULL);
    return tag_has_bytes(tag->type) ? ((const guchar *)values)[index]
                                    : ((const double *)values)[index];
}

/* What becomes of a tag when the pixels move to another file. */
typedef enum {
    TAG_CARRIES,    /* It is about the image, and stays true. */
    TAG_IS_STORAGE, /* It is about the old file, or the layout has its meaning. */
    TAG_IS_OPAQUE,  /* It can't be moved, as when it may point to places in the old file. */
} tag_fate;

tag_fate tag_fate_of(tag_directory directory, unsigned number, TIFFDataType type);

/* Whether an ImageDescription tells readers how the pages of its file make an image. Any other text
 * is a caption, and can be copied. */
bool text_describes_storage(const char *text);

#endif
