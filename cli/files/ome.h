/* OME-XML, the description of an OME-TIFF: what reading it and writing it share. */
#ifndef CLI_FILES_OME_H
#define CLI_FILES_OME_H

#include "files/description.h"

/* The Pixels element of one Image. */
typedef struct {
    char order[4];    /* Z, C and T, the fastest first. */
    size_t sizes[3];  /* In that order, counted in planes. */
    size_t planes;    /* 0 if its pixels are not in TIFF pages. */
    size_t channels;  /* The size of C. */
    bool fits_a_page; /* Its width and height are those of the file's pages. */
} ome_image;

/* A TiffData element: planes of one image that are in consecutive directories. */
typedef struct {
    size_t image, first_plane, first_directory;
    size_t count; /* 0 for as many as there are. */
} ome_run;

typedef struct {
    GArray *images, *runs;
    GHashTable *modulo_ids; /* The annotations that fold further axes into Z, C or T. */
    size_t z_modulo;        /* The planes at each true z. */
    bool spread;            /* It refers to other files. */
} ome_document;

/* `text` is UTF-8. `file->path` may be NULL. Clear the document even after a failure. */
bool ome_parse(ome_document *document, const char *text, const described_file *file,
               GError **error);
void ome_document_clear(ome_document *document);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ome_document, ome_document_clear)

char *ome_rewrite(const stack_description *description, const image_layout *layout, GError **error);

bool xml_parse(const char *text, const GMarkupParser *parser, void *user, GError **error);

/* Whether an element has this name, whatever its namespace prefix. */
bool xml_is(const char *element, const char *name);

/* An attribute's value, or NULL. */
const char *xml_attribute(const char **names, const char **values, const char *name);

#endif
