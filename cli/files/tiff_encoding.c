#include "files/tiff_encoding.h"

#include "numbers.h"

#include <tiffio.h>

#define CODECS "none, deflate, lzw or zstd"

#define PYRAMID_TILE 256

/* More than the header and the trailer of any codec's stream. */
#define FRAME_BYTES 64

/* LZW may spend a code of 12 bits on each byte. The others store what they can't shorten. */
static const tiff_codec codecs[] = {
    {"deflate", COMPRESSION_ADOBE_DEFLATE, TIFFTAG_ZIPQUALITY, 6, 9, .growth = 1},
    {"lzw", COMPRESSION_LZW, .growth = 50},
    {"zstd", COMPRESSION_ZSTD, TIFFTAG_ZSTD_LEVEL, 1, 19, .growth = 1},
};

void tiff_encoding_options_clear(tiff_encoding_options *options) {
    g_free(options->compression);
    g_free(options->level);
    g_free(options->tile);
}

static bool parse_codec(const char *text, tiff_encoding *encoding, GError **error) {
    for (const tiff_codec *codec = codecs; codec < codecs + G_N_ELEMENTS(codecs); codec++) {
        if (g_ascii_strcasecmp(text, codec->name) != 0)
            continue;
        encoding->codec = codec;
        encoding->level = codec->usual_level;
        return TIFFIsCODECConfigured((uint16_t)codec->scheme) ||
               FAIL(error, "this system's libtiff was built without %s", codec->name);
    }
    return !g_ascii_strcasecmp(text, "none") ||
           FAIL_USAGE(error, "--compression takes " CODECS ", not '%s'", text);
}

static bool parse_level(const char *text, tiff_encoding *encoding, GError **error) {
    const tiff_codec *codec = encoding->codec;
    guint64 level;
    if (!codec || !codec->level_tag)
        return FAIL_USAGE(error, "--compression-level needs --compression deflate or zstd");
    if (!g_ascii_string_to_unsigned(text, 10, 1, codec->most_level, &level, NULL))
        return FAIL_USAGE(error, "--compression-level takes 1 to %u for %s, not '%s'",
                          codec->most_level, codec->name, text);
    encoding->level = (unsigned)level;
    return true;
}

static bool parse_tile(const char *text, tiff_encoding *encoding, GError **error) {
    const size_t most = 1 << 16;
    size_t sides[2];
    unsigned count = parse_sizes(text, sides, G_N_ELEMENTS(sides));
    bool ok = count > 0;
    for (unsigned i = 0; i < count; i++)
        ok &= sides[i] && sides[i] <= most && sides[i] % TIFF_TILE_UNIT == 0;
    if (!ok)
        return FAIL_USAGE(error,
                          "--tiff-tile takes N or H,W, each a multiple of %d up to %zu, not '%s'",
                          TIFF_TILE_UNIT, most, text);
    encoding->tile_height = sides[0];
    encoding->tile_width = sides[count - 1];
    return true;
}

bool tiff_encoding_parse(tiff_encoding *encoding, const tiff_encoding_options *options,
                         GError **error) {
    *encoding = (tiff_encoding){0};
    if (options->pyramid)
        *encoding = (tiff_encoding){
            .tile_height = PYRAMID_TILE, .tile_width = PYRAMID_TILE, .pyramid = PYRAMID_OF_MEANS};
    if (options->compression && !parse_codec(options->compression, encoding, error))
        return false;
    encoding->has_predictor = encoding->codec && !options->no_predictor;
    return (!options->level || parse_level(options->level, encoding, error)) &&
           (!options->tile || parse_tile(options->tile, encoding, error));
}

size_t tiff_encoded_bound(const tiff_encoding *encoding, size_t bytes) {
    return encoding->codec ? bytes + bytes * encoding->codec->growth / 100 + FRAME_BYTES : bytes;
}
