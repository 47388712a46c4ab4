/* What the formats that hold one picture, such as PNG and JPEG, have in common. */
#ifndef CLI_FILES_PICTURE_H
#define CLI_FILES_PICTURE_H

#include "files/image.h"

#define MM_PER_INCH 25.4
#define PNG_SIGNATURE "\x89PNG\r\n\x1a\n"
#define JPEG_SIGNATURE "\xff\xd8\xff"

/* The longest side that libvips reads, and so the longest of any picture. */
#define PICTURE_MAX_SIDE 9999999

/* What a format can hold. */
typedef struct {
    unsigned channels; /* Bit n is set if it holds n channels. */
    bool has_cmyk;
    size_t max_side;
} picture_limits;

bool picture_fits(const image_writer *writer, const picture_limits *format, GError **error);
bool picture_has_one_frame(guint32 frames, GError **error);

/* Whether it is known for both axes, and in a unit of length. */
static inline bool picture_has_resolution(const image_resolution *resolution) {
    return resolution->x > 0 && resolution->y > 0 && resolution->unit != PER_NO_UNIT;
}

#endif
