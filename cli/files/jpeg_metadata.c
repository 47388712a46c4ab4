#include "files/jpeg_metadata.h"

#include "files/exif.h"
#include "files/photoshop.h"

#include <stdlib.h>

#define APP(number) (JPEG_APP0 + (number))
#define APP_COUNT 16
#define MOST_SEGMENT_BYTES 65533

/* A segment's kind is its marker and the text that it starts with, closing zero included. */
typedef struct {
    int marker;
    const char *prefix;
    size_t prefix_bytes;
} segment_kind;

#define KIND(marker, prefix) ((segment_kind){marker, prefix, sizeof(prefix)})
#define EXIF KIND(APP(1), EXIF_JPEG_PREFIX)
#define XMP KIND(APP(1), "http://ns.adobe.com/xap/1.0/")
#define PROFILE KIND(APP(2), "ICC_PROFILE")
#define MORE_PICTURES KIND(APP(2), "MPF")
#define PHOTOSHOP KIND(APP(13), "Photoshop 3.0")

static bool is_kind(jpeg_saved_marker_ptr segment, segment_kind kind) {
    return segment->marker == kind.marker && segment->data_length >= kind.prefix_bytes &&
           memcmp(segment->data, kind.prefix, kind.prefix_bytes) == 0;
}

/* APP0 and APP14 say how the pixels are coded, and libjpeg reads them itself. */
void jpeg_metadata_request(struct jpeg_decompress_struct *decoder) {
    for (int number = 1; number < APP_COUNT; number++)
        if (number != 14)
            jpeg_save_markers(decoder, APP(number), MOST_SEGMENT_BYTES);
    jpeg_save_markers(decoder, JPEG_COM, MOST_SEGMENT_BYTES);
}

static void pass_over_pictures(image_reader *reader) {
    image_leave_out(reader, "further pictures");
    image_warn(reader, "holds further pictures, such as a preview, a second view or a gain map; "
                       "only the first is read");
}

void jpeg_metadata_read(struct jpeg_decompress_struct *decoder, image_reader *reader) {
    image_metadata *metadata = reader->metadata;
    GByteArray *resources = g_byte_array_new(); /* They may run on through several segments. */
    metadata->format = &jpeg_writer_format;
    for (jpeg_saved_marker_ptr each = decoder->marker_list; each; each = each->next) {
        const guchar *data = each->data;
        guint size = each->data_length;
        if (is_kind(each, EXIF) && !metadata->exif)
            exif_read(data, size, reader);
        else if (is_kind(each, XMP))
            tags_add(metadata->tags[TAGS_IMAGE], TIFFTAG_XMLPACKET, TIFF_BYTE,
                     g_bytes_new(data + XMP.prefix_bytes, size - XMP.prefix_bytes));
        else if (is_kind(each, PHOTOSHOP))
            g_byte_array_append(resources, data + PHOTOSHOP.prefix_bytes,
                                size - (guint)PHOTOSHOP.prefix_bytes);
        else if (is_kind(each, MORE_PICTURES))
            pass_over_pictures(reader);
        else if (each->marker == JPEG_COM)
            metadata_add_comment(metadata, (const char *)data, size);
        else if (!is_kind(each, PROFILE))
            blocks_add(metadata->blocks, each->marker, g_bytes_new(data, size));
    }
    tags_add(metadata->tags[TAGS_IMAGE], TIFFTAG_PHOTOSHOP, TIFF_BYTE,
             g_byte_array_free_to_bytes(resources));
    JOCTET *profile;
    unsigned size;
    if (jpeg_read_icc_profile(decoder, &profile, &size))
        reader->layout.profile = g_bytes_new_with_free_func(profile, size, free, profile);
}

static void note_trailer(image_reader *reader, const guchar *at, const guchar *end) {
    /* Phones put videos and depth maps here. Zeros are only padding. */
    while (at < end && !*at)
        at++;
    if (at < end)
        image_leave_out(reader, "data after the picture");
}

/* In a scan, 0xff is followed only by a zero or a restart marker. Any other marker but the last
 * has its segment's length after it. */
bool jpeg_metadata_read_rest(image_reader *reader, size_t offset, GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(reader->fd, FALSE, &cause);
    if (!file)
        return FAIL(error, "%s", cause->message);
    const guchar *start = (const guchar *)g_mapped_file_get_contents(file);
    const guchar *end = start + g_mapped_file_get_length(file), *at = MIN(start + offset, end);
    while ((at = memchr(at, 0xff, (size_t)(end - at))) && ++at < end) {
        int marker = *at;
        if (marker == JPEG_EOI) {
            note_trailer(reader, at + 1, end);
            break;
        }
        if (marker == 0 || marker == 0xff || (marker & ~7) == JPEG_RST0 || end - at < 3)
            continue;
        size_t length = CLAMP((size_t)(at[1] << 8 | at[2]), 2, (size_t)(end - at - 1));
        if (marker == JPEG_COM)
            metadata_add_comment(reader->metadata, (const char *)at + 3, length - 2);
        else if (marker >= APP(0) && marker < APP(APP_COUNT) && !reader->left_out->len)
            image_leave_out(reader, "a segment among its scans");
        at += 1 + length;
    }
    return true;
}

/* Data that is too long for one segment goes on in others if it `may_run_on`, and otherwise the
 * format can't hold it. */
static void add(GArray *segments, segment_kind kind, GBytes *data, bool may_run_on) {
    gsize size = 0;
    const guchar *bytes = data ? g_bytes_get_data(data, &size) : NULL;
    size_t room = MOST_SEGMENT_BYTES - kind.prefix_bytes;
    for (size_t done = 0; done < size && (may_run_on || size <= room); done += room) {
        GByteArray *segment = g_byte_array_new();
        g_byte_array_append(segment, (const guchar *)kind.prefix, (guint)kind.prefix_bytes);
        g_byte_array_append(segment, bytes + done, (guint)MIN(room, size - done));
        blocks_add(segments, (guint32)kind.marker, g_byte_array_free_to_bytes(segment));
    }
}

GArray *jpeg_metadata_segments(const image_layout *layout) {
    const image_metadata *metadata = layout->metadata;
    const metadata_tag *xmp = tags_find(metadata->tags[TAGS_IMAGE], TIFFTAG_XMLPACKET);
    g_autoptr(GBytes) exif = exif_write(layout, true);
    g_autoptr(GBytes) resources = photoshop_resources(metadata->tags[TAGS_IMAGE]);
    GArray *segments = blocks_new();
    add(segments, (segment_kind){EXIF.marker, "", 0}, exif, false);
    add(segments, XMP, xmp ? xmp->values : NULL, false);
    add(segments, PHOTOSHOP, resources, true);
    for (guint i = 0; metadata->format == &jpeg_writer_format && i < metadata->blocks->len; i++) {
        const metadata_block *block = &g_array_index(metadata->blocks, metadata_block, i);
        blocks_add(segments, block->code, g_bytes_ref(block->data));
    }
    for (guint i = 0; i < metadata->comments->len; i++) {
        const char *text = metadata->comments->pdata[i];
        g_autoptr(GBytes) comment = g_bytes_new(text, strlen(text));
        add(segments, (segment_kind){JPEG_COM, "", 0}, comment, true);
    }
    return segments;
}
