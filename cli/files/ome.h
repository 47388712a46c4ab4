/* OME-XML, the description of an OME-TIFF: what reading it and writing it share. */
#ifndef CLI_FILES_OME_H
#define CLI_FILES_OME_H

#include "files/description.h"
#include "files/xml.h"

#define OME_AXES 3

/* A Pixels element. */
typedef struct {
    char order[OME_AXES + 1]; /* Z, C and T, the fastest first. */
    size_t sizes[OME_AXES];   /* In that order, as they are written: C counts each sample. */
    size_t width, height;
    size_t first_run, runs; /* It has none if its pixels are not in TIFF pages. */
    size_t element;         /* How many Image elements come before its own. */
    const char *id;         /* That Image's, or NULL. */

    /* If its pages have the samples of the file that it was parsed for. */
    size_t planes;   /* 0 if it has no runs. */
    size_t channels; /* The size of C. */
} ome_image;

/* A TiffData element: planes of one image that are in consecutive directories. */
typedef struct {
    size_t first[OME_AXES];
    size_t file, first_directory;
    size_t count; /* 0 for as many as there are. */
} ome_run;

/* A file of a set. Either field may be "". */
typedef struct {
    const char *name, *uuid;
} ome_file;

typedef struct {
    GArray *images, *runs;
    GArray *files;             /* The first has no name, and is the one that holds the text. */
    const char *uuid;          /* The root's, or NULL. */
    const char *metadata_file; /* The file that has the set's description, if this only names it. */
    GHashTable *modulo_ids;    /* The annotations that fold further axes into Z, C or T. */
    size_t z_modulo;           /* The planes at each true z. */
    GStringChunk *strings;
} ome_document;

/* `text` is UTF-8. Clear the document even after a failure. */
bool ome_parse(ome_document *document, const char *text, const described_file *file,
               GError **error);
void ome_document_clear(ome_document *document);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ome_document, ome_document_clear)

/* The UUID of the root element, or NULL. Only the start of the text is parsed. */
char *ome_root_uuid(const char *text);

static inline const ome_image *ome_image_at(const ome_document *document, size_t index) {
    return &g_array_index(document->images, ome_image, index);
}

/* Where the axis that has this letter comes in the image's order. */
size_t ome_axis(const ome_image *image, char letter);

/* The image's size along an axis, counted in pages that have this many samples. */
size_t ome_size(const ome_image *image, size_t axis, size_t samples);

/* NULL for a type that OME lacks. */
const char *ome_type_name(clf_type type);
bool ome_check_type(clf_type type, GError **error);

/* A description for an output whose input had none of OME's. `own` is what its ImageDescription
 * would otherwise be, or NULL. */
char *ome_new(const image_layout *layout, const char *own, GError **error);

char *ome_rewrite(const stack_description *description, const image_layout *layout, GError **error);

#endif
