/* libpng meets the chunks that follow the pixels only once it has decoded those, and an output's
 * header needs them sooner. So this steps from chunk to chunk, and has libpng read just the text.
 */
#include "files/png_metadata.h"

#include "files/exif.h"
#include "files/io.h"
#include "files/picture.h"

#include <png.h>
#include <zlib.h>

#define XMP_KEYWORD "XML:com.adobe.xmp"

/* A chunk is its data's size, its name, the data, and a checksum of the name and the data. */
#define HEAD_BYTES 8
#define CHECKSUM_BYTES 4

static bool is_among(const void *name, const char *names) {
    for (; *names; names += 4)
        if (memcmp(name, names, 4) == 0)
            return true;
    return false;
}

/* A PNG that is made of the header and the text of another. */
typedef struct {
    GByteArray *bytes;
    size_t position;
} excerpt;

static void read_excerpt(png_struct *decoder, png_byte *data, size_t bytes) {
    excerpt *file = png_get_io_ptr(decoder);
    if (bytes > file->bytes->len - file->position)
        png_longjmp(decoder, 1);
    memcpy(data, file->bytes->data + file->position, bytes);
    file->position += bytes;
}

static void stop(png_struct *decoder, G_GNUC_UNUSED const char *message) {
    png_longjmp(decoder, 1);
}

static void ignore(G_GNUC_UNUSED png_struct *decoder, G_GNUC_UNUSED const char *message) {
}

/* Gives a text the form in which other formats can take it. */
static void translate(const png_text *entry, image_metadata *metadata) {
    static const struct {
        const char *keyword;
        unsigned tag;
    } tags[] = {{"Title", TIFFTAG_DOCUMENTNAME},  {"Author", TIFFTAG_ARTIST},
                {"Copyright", TIFFTAG_COPYRIGHT}, {"Description", TIFFTAG_IMAGEDESCRIPTION},
                {"Software", TIFFTAG_SOFTWARE},   {"Source", TIFFTAG_MODEL}};
    const char *encoding = entry->compression >= PNG_ITXT_COMPRESSION_NONE ? "UTF-8" : "ISO-8859-1";
    g_autofree char *text = g_convert(entry->text, -1, "UTF-8", encoding, NULL, NULL, NULL);
    /* ImageMagick's raw profiles are other formats' segments in hexadecimal. */
    if (!text || g_str_has_prefix(entry->key, "Raw profile type"))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(tags); i++) {
        if (g_str_equal(entry->key, tags[i].keyword)) {
            tags_add_text(metadata->tags[TAGS_IMAGE], tags[i].tag, text, strlen(text));
            return;
        }
    }
    if (g_str_equal(entry->key, XMP_KEYWORD))
        tags_add(metadata->tags[TAGS_IMAGE], TIFFTAG_XMLPACKET, TIFF_BYTE,
                 g_bytes_new(text, strlen(text)));
    else
        g_ptr_array_add(metadata->comments, g_str_equal(entry->key, "Comment")
                                                ? g_steal_pointer(&text)
                                                : g_strdup_printf("%s: %s", entry->key, text));
}

/* libpng stops at the excerpt's end, with the texts that it has read until then. */
static void read_texts(excerpt *file, image_metadata *metadata) {
    png_struct *decoder = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, stop, ignore);
    png_info *info = png_create_info_struct(decoder);
    if (info && !setjmp(png_jmpbuf(decoder))) {
        png_set_user_limits(decoder, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
        png_set_read_fn(decoder, file, read_excerpt);
        png_read_info(decoder, info);
    }
    png_text *entries = NULL;
    int count = png_get_text(decoder, info, &entries, NULL);
    for (int i = 0; i < count; i++)
        translate(&entries[i], metadata);
    png_destroy_read_struct(&decoder, &info, NULL);
}

/* `header` is the data of the IHDR chunk. */
static void keep(image_reader *reader, const guchar *header, const guchar *chunk, guint32 size) {
    const guchar *name = chunk + 4, *data = chunk + HEAD_BYTES;
    const guchar bits = header[8], colour_type = header[9];
    bool is_expanded = bits < 8 || colour_type == PNG_COLOR_TYPE_PALETTE;
    /* The layout has these, or they count the old pixels or give their order. */
    if (is_among(name, "iCCP"
                       "tRNS"
                       "sBIT"
                       "hIST"
                       "sPLT"
                       "acTL"
                       "fcTL"
                       "fdAT"
                       "iDOT") ||
        (is_among(name, "pHYs") && size == 9 && data[8] == PNG_RESOLUTION_METER) ||
        (is_among(name, "bKGD") && is_expanded))
        return;
    /* The case of a name's last letter says whether the chunk stays true of changed pixels. */
    if (is_among(name, "eXIf"))
        exif_read(data, size, reader);
    else if (g_ascii_islower(name[3]) || is_among(name, "gAMA"
                                                        "cHRM"
                                                        "sRGB"
                                                        "cICP"
                                                        "mDCV"
                                                        "cLLI"
                                                        "bKGD"
                                                        "tIME"
                                                        "sCAL"
                                                        "pCAL"
                                                        "sTER"))
        blocks_add(reader->metadata->blocks, png_get_uint_32(name), g_bytes_new(data, size));
    else
        image_leave_out(reader, "a %.4s chunk", (const char *)name);
}

/* Damage to the list ends it here, and is the decoder's to report if it matters to the pixels. */
static bool walk(image_reader *reader, GByteArray *texts, GError **error) {
    guint64 offset = strlen(PNG_SIGNATURE);
    guchar head[HEAD_BYTES] = {0};
    while (!is_among(head + 4, "IEND") && offset + HEAD_BYTES <= reader->file_bytes) {
        if (!read_at(reader->fd, head, HEAD_BYTES, offset, error))
            return false;
        guint32 size = png_get_uint_32(head);
        size_t bytes = HEAD_BYTES + (size_t)size + CHECKSUM_BYTES;
        if (size > PNG_UINT_31_MAX || bytes > reader->file_bytes - offset)
            return true;
        bool is_header = offset == strlen(PNG_SIGNATURE);
        offset += bytes;
        if (!is_header && !g_ascii_islower(head[4]))
            continue;
        g_autofree guchar *chunk = try_allocate(bytes, error);
        if (!chunk || !read_at(reader->fd, chunk, bytes, offset - bytes, error))
            return false;
        if (is_header || is_among(head + 4, "tEXt"
                                            "zTXt"
                                            "iTXt"))
            g_byte_array_append(texts, chunk, (guint)bytes);
        if (!is_header &&
            crc32_z(0, chunk + 4, 4 + (size_t)size) == png_get_uint_32(chunk + HEAD_BYTES + size))
            keep(reader, texts->data + strlen(PNG_SIGNATURE) + HEAD_BYTES, chunk, size);
    }
    if (offset < reader->file_bytes)
        image_leave_out(reader, "data after the picture");
    return true;
}

bool png_metadata_read(image_reader *reader, GError **error) {
    g_autoptr(GByteArray) texts = g_byte_array_new();
    g_byte_array_append(texts, (const guchar *)PNG_SIGNATURE, (guint)strlen(PNG_SIGNATURE));
    reader->metadata->format = &png_writer_format;
    if (!walk(reader, texts, error))
        return false;
    read_texts(&(excerpt){texts, 0}, reader->metadata);
    return true;
}

static guint32 code_of(const char *name) {
    return png_get_uint_32((const png_byte *)name);
}

static bool still_holds(const metadata_block *chunk, const image_layout *layout) {
    bool is_grey = layout->channels < 3;
    if (chunk->code == code_of("pCAL"))
        return layout->values != VALUES_CHANGED;
    if (chunk->code == code_of("cICP"))
        return !is_grey;
    if (chunk->code != code_of("bKGD"))
        return true;
    /* The background is a 16-bit number for each colour, within the range of the pixels. */
    gsize size;
    const guchar *colour = g_bytes_get_data(chunk->data, &size);
    return size == (is_grey ? 2 : 6) &&
           (layout->type == CLF_U16 || !(colour[0] | colour[size / 2 & ~1U] | colour[size - 2]));
}

/* An iTXt chunk with no compression, language or translated keyword. */
static void add_text(GArray *chunks, const char *keyword, const char *text, size_t length) {
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)strnlen(text, length));
    GString *data = g_string_append_len(g_string_new(keyword), "\0\0\0\0\0", 5);
    blocks_add(chunks, code_of("iTXt"), g_string_free_to_bytes(g_string_append(data, valid)));
}

GArray *png_metadata_chunks(const image_layout *layout) {
    const image_metadata *metadata = layout->metadata;
    GArray *chunks = blocks_new();
    /* Another PNG's tags and comments were translated from chunks that are copied as they are. */
    bool is_from_png = metadata->format == &png_writer_format;
    image_layout for_exif = *layout;
    if (is_from_png && !metadata->exif)
        for_exif.metadata = metadata_none();
    g_autoptr(GBytes) exif = exif_write(&for_exif, layout->orientation > ORIENTATION_TOPLEFT);
    if (exif)
        blocks_add(chunks, code_of("eXIf"),
                   g_bytes_new_from_bytes(exif, sizeof EXIF_JPEG_PREFIX,
                                          g_bytes_get_size(exif) - sizeof EXIF_JPEG_PREFIX));
    if (is_from_png) {
        for (guint i = 0; i < metadata->blocks->len; i++) {
            const metadata_block *chunk = &g_array_index(metadata->blocks, metadata_block, i);
            if (still_holds(chunk, layout))
                blocks_add(chunks, chunk->code, g_bytes_ref(chunk->data));
        }
        return chunks;
    }
    const metadata_tag *xmp = tags_find(metadata->tags[TAGS_IMAGE], TIFFTAG_XMLPACKET);
    if (xmp)
        add_text(chunks, XMP_KEYWORD, g_bytes_get_data(xmp->values, NULL), tag_count(xmp));
    for (guint i = 0; i < metadata->comments->len; i++)
        add_text(chunks, "Comment", metadata->comments->pdata[i],
                 strlen(metadata->comments->pdata[i]));
    return chunks;
}
