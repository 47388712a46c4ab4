/* What a TIFF's ImageDescription says of its stack: the axes that its planes lie along, and their
 * spacing. ImageJ, OME and tifffile each have their own kind. These do no input or output. */
#ifndef CLI_FILES_DESCRIPTION_H
#define CLI_FILES_DESCRIPTION_H

#include "files/image.h"

/* What the image's pages hold, against which its description is checked. */
typedef struct {
    const char *text;
    size_t pages;
    size_t repeats; /* The pages that have this same description. */
    size_t height, width, samples;
    bool planar;
} described_file;

/* A stack as OME would describe it. */
typedef struct {
    char order[4];   /* Z, C and T, the fastest first. */
    size_t sizes[3]; /* In that order, in planes. */

    /* Each of these is 0 if it is not known. */
    double unit;     /* In micrometres: that of `spacing`, and of a resolution that names none. */
    double spacing;  /* Along z. */
    double interval; /* Between time points, in seconds. */
} stack_axes;

struct stack_description {
    described_file file; /* Without its text. */
    char *text;
    size_t planes; /* More than the pages, if the others follow the first with no directory. */
    size_t depth, interleave;

    /* How the output must be stored for the description to be true of it. */
    bool planar;
    bool contiguous; /* Its readers take the planes to lie end to end. */

    char *(*rewrite)(const stack_description *description, const image_layout *layout,
                     GError **error);
    /* Sets what a text from `rewrite` says of the output's axes. OME's has none. */
    void (*find_axes)(const char *text, const described_file *file, stack_axes *axes);
};

/* Reads ImageJ's or tifffile's; ome.h has OME's, which also says where the pages are. Gives NULL,
 * and no error, for other text and for a description that leaves pages out. */
stack_description *description_read(const described_file *file, GError **error);
void description_free(stack_description *description);

bool description_is_imagej(const char *text);
bool description_is_ome(const char *text);

/* Whether `layout` has a description, and still has the planes that it describes, or what a
 * projection or a resizing made of them. */
bool description_fits(const image_layout *layout);

/* Whether the output must keep its channels apart, as the axes of its description have them. */
bool description_is_planar(const image_layout *layout);

/* The text for an output that its description fits. It has the output's type and channels, and
 * all else that still holds. */
char *description_write(const image_layout *layout, GError **error);

/* Whether tifffile wrote one page for all the planes of this array. */
bool shaped_is_truncated(const char *text);

/* Whether it is tifffile's, and has no key but the shape. */
bool shaped_is_bare(const char *text);

/* The rest is for the kinds' own files. A reader leaves `planes` at 0 if the text is not of its
 * kind, or is not about these pages. */
bool imagej_read(stack_description *description, const described_file *file, GError **error);
bool shaped_read(stack_description *description, const described_file *file, GError **error);

/* Multiplies, giving SIZE_MAX for anything larger. */
size_t times(size_t a, size_t b);

/* Whether free-form metadata of this name is a statistic of the input, which a job makes false. */
bool is_about_old_values(const char *key);

/* Whether it gives the size of the input or of its pixels, which a resizing makes false. */
bool is_about_old_pixels(const char *key);

#endif
