/* The directories of a TIFF, or of a set of them. Each is one page. */
#ifndef CLI_FILES_TIFF_DIRECTORY_H
#define CLI_FILES_TIFF_DIRECTORY_H

#include "files/tiff_page.h"

/* libtiff follows no more in one file, and would call it damaged. */
#define TIFF_MAX_PAGES (1 << 20)

/* What the decoding threads must know of a page before they load it. */
typedef struct {
    tiff_place place;
    size_t band_rows;   /* As tiff_page_band_rows gives it. */
    size_t band_blocks; /* The tiles or strips in a band. */
    size_t tag_bytes;   /* Of those of its tags that an output can carry. */
    bool compressed;
    unsigned orientation;
    image_resolution resolution;
} tiff_plane;

/* The tags that the pages of one series share. It has no padding, so it compares as bytes. */
typedef struct {
    guint32 width, height, samples, bits, format, photometric, compression;
    guint32 planar, tile_width, block_height;
    guint32 role; /* Those of FILETYPE_REDUCEDIMAGE and FILETYPE_MASK that it has. */
} tiff_storage;

typedef struct {
    tiff_plane plane;
    tiff_storage storage;
    const char *refusal; /* Why it cannot be read, or NULL. */
    clf_type type;       /* This and the channels are those that it is read with. */
    size_t channels;
    const char *text; /* Its description, if that may be about a stack, and otherwise "". */

    guint sub_count; /* Of its SubIFDs. */
    guint64 *sub_offsets;
    GPtrArray *subs; /* NULL until they are asked for. */
} tiff_directory;

/* It owns every directory that is listed through it. */
typedef struct {
    image_reader *reader;
    tiff_file *file;
    GPtrArray *directories;
    GStringChunk *texts;
    GHashTable *offsets; /* Of the directories, and of the SubIFDs that they list. */
} tiff_catalogue;

tiff_catalogue tiff_catalogue_start(image_reader *reader, tiff_file *file);
void tiff_catalogue_clear(tiff_catalogue *catalogue);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tiff_catalogue, tiff_catalogue_clear)

/* Gives a new array of a file's directories, without SubIFDs. `path` is as for tiff_turn_to_file.
 */
GPtrArray *tiff_list(tiff_catalogue *catalogue, const char *path, GError **error);

/* Gives a page's SubIFDs, which it keeps. One that libtiff cannot read is there with a refusal. */
const GPtrArray *tiff_list_subs(tiff_catalogue *catalogue, tiff_directory *page);

static inline tiff_directory *tiff_directory_at(const GPtrArray *pages, size_t index) {
    return pages->pdata[index];
}

/* Whether they could be planes of one stack. Of a page that is refused, only the size is known. */
bool tiff_directories_match(const tiff_directory *a, const tiff_directory *b);

/* Gives a new array of the pages that are not previews or masks. */
GPtrArray *tiff_full_pages(const GPtrArray *pages);

/* Whether there are some, and each matches the first. */
bool tiff_pages_match(const GPtrArray *pages);

#endif
