/* How a TIFF output's samples are stored: compressed or not, and in tiles or strips. */
#ifndef CLI_FILES_TIFF_ENCODING_H
#define CLI_FILES_TIFF_ENCODING_H

#include "failure.h"

/* A tile's sides are multiples of this, by the TIFF standard. */
#define TIFF_TILE_UNIT 16

typedef struct {
    const char *name;
    unsigned scheme;    /* The value of the Compression tag. */
    unsigned level_tag; /* libtiff's pseudo-tag, or 0 if it has no levels. */
    unsigned usual_level, most_level;
    unsigned growth; /* The most that it can lengthen data, in hundredths. */
} tiff_codec;

typedef enum {
    PYRAMID_NONE,
    PYRAMID_OF_MEANS,
    PYRAMID_OF_PICKS, /* For labels and masks. */
} pyramid_kind;

/* Zeros are uncompressed strips. */
typedef struct {
    const tiff_codec *codec; /* Or NULL. */
    unsigned level;
    bool has_predictor;
    size_t tile_height, tile_width; /* Or 0. */
    pyramid_kind pyramid;           /* One has tiles, and makes the file an OME-TIFF. */
} tiff_encoding;

/* The texts of the command's options. Each may be NULL. */
typedef struct {
    char *compression, *level, *tile;
    gboolean no_predictor, pyramid;
} tiff_encoding_options;

void tiff_encoding_options_clear(tiff_encoding_options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tiff_encoding_options, tiff_encoding_options_clear)

bool tiff_encoding_parse(tiff_encoding *encoding, const tiff_encoding_options *options,
                         GError **error);

/* No less than a tile or strip of so many bytes takes in the file. */
size_t tiff_encoded_bound(const tiff_encoding *encoding, size_t bytes);

#endif
