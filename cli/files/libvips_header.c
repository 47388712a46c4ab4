#include "files/libvips_header.h"

#include "files/io.h"

#include <unistd.h>

/* How much of a file is looked at. What lies past its end is taken as zeros. */
#define HEAD_BYTES ((size_t)64 << 10)

#define ONLY_STACKS "and only TIFF and .npy are read as stacks"

static guint32 long_at(const char *bytes, bool big_endian) {
    guint32 value;
    memcpy(&value, bytes, sizeof value);
    return big_endian ? GUINT32_FROM_BE(value) : GUINT32_FROM_LE(value);
}

/* libvips takes only the channels R, G, B and A, or Y, and gives four half floats, with alpha
 * rescaled. Each entry of the list is a name, a type, and 12 bytes more. */
static bool check_exr(const char *head, size_t *channels, GError **error) {
    static const char key[] = "channels\0chlist";
    const guint32 half = 1, deep_or_multipart = 0x1800;
    const char *name = memmem(head, HEAD_BYTES / 2, key, sizeof key);
    if (!name || long_at(head + 4, false) & deep_or_multipart)
        return FAIL(error,
                    "OpenEXR with several parts, deep data or a very long header is not supported");
    g_autoptr(GString) names = g_string_new(NULL);
    for (name += sizeof key + 4; *name && names->len < sizeof "ABGR"; name += strlen(name) + 17) {
        if (name[1] && !g_str_equal(name, "BY") && !g_str_equal(name, "RY"))
            return FAIL(error, "libvips would drop its OpenEXR channel '%.40s'; convert it to TIFF",
                        name);
        if (long_at(name + strlen(name) + 1, false) != half)
            return FAIL(error,
                        "libvips would round its OpenEXR samples to 16 bits; convert it to TIFF");
        g_string_append(names, name);
    }
    static const struct {
        const char *names; /* The file has them in alphabetical order. */
        size_t channels;
    } known[] = {{"Y", 1}, {"R", 1}, {"GR", 2}, {"BGR", 3}, {"BYRYY", 3}};
    for (size_t i = 0; !*name && i < G_N_ELEMENTS(known); i++) {
        if (g_str_equal(names->str, known[i].names)) {
            *channels = known[i].channels;
            return true;
        }
    }
    return FAIL(error, "its OpenEXR channels are not just grey or RGB, which is all that libvips "
                       "leaves as it is; convert it to TIFF");
}

/* JPEG XL packs its fields from the low bit up. */
typedef struct {
    const guchar *bytes;
    size_t position;
} bit_reader;

static unsigned take_bits(bit_reader *bits, unsigned count) {
    unsigned value = 0;
    for (unsigned i = 0; i < count; i++, bits->position++)
        value |= (bits->bytes[bits->position / 8] >> bits->position % 8 & 1U) << i;
    return value;
}

/* A height, an aspect ratio, and with no ratio a width. A side may be counted in eights, and two
 * bits may choose its length. */
static void skip_size(bit_reader *bits, bool is_preview) {
    static const unsigned image[] = {9, 13, 18, 30}, preview[2][4] = {{6, 8, 10, 12}, {0, 0, 5, 9}};
    unsigned in_eights = take_bits(bits, 1);
    for (int side = 0; side < 2 && (!side || !take_bits(bits, 3)); side++)
        take_bits(bits, is_preview  ? preview[in_eights][take_bits(bits, 2)]
                        : in_eights ? 5
                                    : image[take_bits(bits, 2)]);
}

/* Where the codestream starts, past any boxes before it, or 0. */
static guint64 find_jxl_codestream(const image_reader *reader) {
    char box[8];
    for (guint64 at = 0; pread(reader->fd, box, sizeof box, (off_t)at) == sizeof box;) {
        guint32 size = long_at(box, true);
        bool is_part = memcmp(box + 4, "jxlp", 4) == 0;
        if (is_part || memcmp(box + 4, "jxlc", 4) == 0)
            return at + sizeof box + (size == 1 ? 8 : 0) + (is_part ? 4 : 0);
        if (size < sizeof box)
            break;
        at += size;
    }
    return 0;
}

static bool check_jxl(const image_reader *reader, const char *head, GError **error) {
    guchar stream[64] = {0};
    if (pread(reader->fd, stream, sizeof stream, head[0] ? 0 : (off_t)find_jxl_codestream(reader)) <
        0)
        return FAIL_ERRNO(error);
    bit_reader bits = {stream, 16};
    skip_size(&bits, false);
    bool has_extra_fields = !take_bits(&bits, 1) && take_bits(&bits, 1);
    if (!has_extra_fields)
        return true;
    take_bits(&bits, 3); /* The orientation. */
    if (take_bits(&bits, 1))
        skip_size(&bits, false);
    if (take_bits(&bits, 1))
        skip_size(&bits, true);
    return !take_bits(&bits, 1) || FAIL(error, "it is an animation, " ONLY_STACKS);
}

/* Each header starts a block. The first has its number of axes at the end of its third value. */
static size_t count_fits_images(const image_reader *reader, const char *head) {
    static const char extension[] = "XTENSION= 'IMAGE";
    const size_t block_bytes = 2880, axes_digit = 2 * 80 + 29;
    size_t images = head[axes_digit] != '0';
    char start[sizeof extension] = "";
    for (guint64 at = block_bytes; pread(reader->fd, start, sizeof start - 1, (off_t)at) > 0;
         at += block_bytes)
        images += g_str_equal(start, extension);
    return images;
}

/* After the header, each variable is a type, a length, and that many bytes. */
static size_t count_matlab_variables(const image_reader *reader, const char *head) {
    const size_t header_bytes = 128;
    bool big_endian = head[header_bytes - 2] == 'M';
    size_t variables = 0;
    char tag[8];
    for (guint64 at = header_bytes; pread(reader->fd, tag, sizeof tag, (off_t)at) == sizeof tag;
         variables++)
        at += sizeof tag + long_at(tag + 4, big_endian);
    return variables;
}

static void tell_of_others(image_reader *reader, size_t count, const char *things) {
    if (count <= 1)
        return;
    image_warn(reader, "holds %zu %s, and only the first image is read", count, things);
    image_leave_out(reader, "other %s", things);
}

/* These go through ImageMagick, which makes a grey SGI image RGB, and gives every DDS alpha. */
static void find_magick_channels(const char *head, size_t *channels) {
    const guint32 dds_alpha = 0x1, dds_rgb = 0x40;
    if (g_str_has_prefix(head, "\x01\xda") && head[10] == 0 && head[11] == 1)
        *channels = 1;
    if (g_str_has_prefix(head, "DDS ") &&
        (long_at(head + 80, false) & (dds_alpha | dds_rgb)) == dds_rgb)
        *channels = 3;
}

/* libvips gives any HEIF as RGB. A pixi box has an image's number of channels, after four bytes of
 * version and flags. An auxC box means that one of the images is another's alpha. */
static bool is_grey_heif(const char *head) {
    const char *end = memmem(head, HEAD_BYTES, "mdat", 4), *at = head;
    size_t size = end ? (size_t)(end - head) : HEAD_BYTES - 16, boxes = 0;
    for (; (at = memmem(at, size - (size_t)(at - head), "pixi", 4)); at += 4, boxes++)
        if (at + 8 >= head + size || at[8] != 1)
            return false;
    return boxes && !memmem(head, size, "auxC", 4);
}

bool libvips_check_header(image_reader *reader, const char *loader, size_t *channels,
                          GError **error) {
    g_autofree char *head = g_malloc0(HEAD_BYTES);
    if (!read_at(reader->fd, head, MIN(HEAD_BYTES - 1, reader->file_bytes), 0, error))
        return false;
    if (g_str_has_prefix(head + 4, "ftypavis") || g_str_has_prefix(head + 4, "ftypmsf1"))
        return FAIL(error, "it is a sequence of frames, " ONLY_STACKS);
    if (strstr(loader, "Openexr"))
        return check_exr(head, channels, error);
    if (strstr(loader, "Jxl"))
        return check_jxl(reader, head, error);
    if (strstr(loader, "Pdf"))
        *channels = 3; /* A page is drawn on opaque white. */
    else if (strstr(loader, "Heif") && is_grey_heif(head))
        *channels = 1;
    else if (strstr(loader, "Fits"))
        tell_of_others(reader, count_fits_images(reader, head), "images");
    else if (g_str_has_prefix(head, "MATLAB 5.0"))
        tell_of_others(reader, count_matlab_variables(reader, head), "variables");
    else
        find_magick_channels(head, channels);
    return true;
}
