/* Reading PBM, PGM, PPM and PFM. libvips 8.14 ignores maxval, pads short files with zeros, turns
 * PFM upside down and maps the whole file, so it is not used for these. */
#include "files/image.h"
#include "files/io.h"
#include "files/metadata.h"

#include <stdio.h>
#include <unistd.h>

#define MAX_SIDE ((guint64)1 << 30)
#define MAX_WORD 64

typedef struct {
    image_reader base;
    FILE *stream;
    char kind; /* The character after the P. */
    guint64 maxval;
    bool swapped;
    off_t data_offset;
    size_t stored_row_bytes; /* For a text file, the least that a row can take. */
    size_t next_row;         /* Where `stream` is, in a text file. */
} netpbm_reader;

static bool is_one_of(const netpbm_reader *pbm, const char *kinds) {
    return strchr(kinds, pbm->kind) != NULL;
}

/* Reads a word, and the white space that ends it. A bitmap needs none between its digits. */
static bool read_word(FILE *stream, bool is_bit, char word[MAX_WORD + 1], GError **error) {
    size_t length = 0;
    for (int c; !(is_bit && length) && (c = getc_unlocked(stream)) != EOF;) {
        if (c == '#')
            while (c != EOF && c != '\n' && c != '\r')
                c = getc_unlocked(stream);
        if (c == EOF || g_ascii_isspace(c)) {
            if (length)
                break;
        } else if (length < MAX_WORD) {
            word[length++] = (char)c;
        } else {
            return FAIL(error, "it has a number of more than %d characters", MAX_WORD);
        }
    }
    word[length] = '\0';
    return length || FAIL(error, "the file is truncated");
}

static bool read_number(FILE *stream, bool is_bit, guint64 low, guint64 high, guint64 *number,
                        GError **error) {
    char word[MAX_WORD + 1];
    return read_word(stream, is_bit, word, error) &&
           (g_ascii_string_to_unsigned(word, 10, low, high, number, NULL) ||
            FAIL(error, "it has '%s' where a number from %zu to %zu should be", word, (size_t)low,
                 (size_t)high));
}

/* Samples are scaled so that maxval becomes the type's largest value. In a bitmap, 1 is black. */
static void put_sample(const netpbm_reader *pbm, void *row, size_t index, guint64 value) {
    guint64 maxval = pbm->maxval, white = maxval > UINT8_MAX ? UINT16_MAX : UINT8_MAX;
    value = is_one_of(pbm, "14") ? !value : MIN(value, maxval);
    value = (value * white + maxval / 2) / maxval;
    if (white == UINT8_MAX)
        ((guint8 *)row)[index] = (guint8)value;
    else
        ((guint16 *)row)[index] = (guint16)value;
}

/* Fails if another image starts where the stream is, after any white space and comments. */
static bool check_last_frame(FILE *stream, GError **error) {
    char word[MAX_WORD + 1] = "";
    g_autoptr(GError) no_word = NULL;
    read_word(stream, false, word, &no_word);
    return word[0] != 'P' || !word[1] || !strchr("1234567fF", word[1]) ||
           FAIL(error, "it has several frames");
}

static bool read_text_row(netpbm_reader *pbm, size_t y, void *row, GError **error) {
    const image_layout *layout = &pbm->base.layout;
    if (y < pbm->next_row) {
        pbm->next_row = 0;
        if (fseeko(pbm->stream, pbm->data_offset, SEEK_SET) != 0)
            return FAIL_ERRNO(error);
    }
    for (; pbm->next_row <= y; pbm->next_row++) {
        for (size_t i = 0; i < layout->width * layout->channels; i++) {
            guint64 value;
            if (!read_number(pbm->stream, pbm->kind == '1', 0, pbm->maxval, &value, error))
                return false;
            put_sample(pbm, row, i, value);
        }
    }
    return pbm->next_row < layout->height || check_last_frame(pbm->stream, error);
}

static bool read_binary_row(netpbm_reader *pbm, size_t y, void *row, GError **error) {
    const image_layout *layout = &pbm->base.layout;
    size_t samples = layout->width * layout->channels, size = clf_type_size(layout->type);
    size_t stored_y = layout->type == CLF_F32 ? layout->height - 1 - y : y;
    if (!read_at(pbm->base.fd, row, pbm->stored_row_bytes,
                 (guint64)pbm->data_offset + stored_y * pbm->stored_row_bytes, error))
        return false;
    if (pbm->swapped)
        swap_bytes(row, samples, size);
    if (layout->type == CLF_F32 || pbm->maxval == UINT8_MAX || pbm->maxval == UINT16_MAX)
        return true;
    /* From the end, so that a bitmap can spread out in place. */
    const guint8 *bytes = row;
    for (size_t i = samples; i-- > 0;)
        put_sample(pbm, row, i,
                   pbm->kind == '4' ? (guint64)bytes[i / 8] >> (7 - i % 8) & 1
                   : size == 1      ? bytes[i]
                                    : ((const guint16 *)row)[i]);
    return true;
}

static bool read_rows(image_reader *reader, size_t first, size_t count, void *rows,
                      GError **error) {
    netpbm_reader *pbm = (netpbm_reader *)reader;
    for (size_t i = 0; i < count; i++)
        if (!(is_one_of(pbm, "123") ? read_text_row : read_binary_row)(
                pbm, first + i, (char *)rows + i * image_row_bytes(&reader->layout), error))
            return false;
    return true;
}

/* The field after the size: nothing for a bitmap, a scale for floats, and otherwise maxval. */
static bool read_range(netpbm_reader *pbm, GError **error) {
    bool big_endian = true;
    pbm->maxval = 1;
    if (is_one_of(pbm, "fF")) {
        char scale[MAX_WORD + 1];
        if (!read_word(pbm->stream, false, scale, error))
            return false;
        char *end;
        g_ascii_strtod(scale, &end);
        if (end == scale)
            return FAIL(error, "it has '%s' where its scale should be", scale);
        big_endian = scale[0] != '-';
    } else if (!is_one_of(pbm, "14") &&
               !read_number(pbm->stream, false, 1, UINT16_MAX, &pbm->maxval, error)) {
        return false;
    }
    pbm->swapped = big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN);
    return true;
}

/* Bytes after a binary image's pixels may mean that these are not all, or not where they seem. */
static bool check_length(const netpbm_reader *pbm, GError **error) {
    const image_reader *reader = &pbm->base;
    guint64 start = (guint64)pbm->data_offset, height = reader->layout.height;
    if ((reader->file_bytes - start) / height < pbm->stored_row_bytes)
        return FAIL(error, "the file is truncated: its header claims more data than it holds");
    guint64 end = start + height * pbm->stored_row_bytes;
    if (is_one_of(pbm, "123") || end == reader->file_bytes)
        return true;
    char seam[3] = "";
    if (!read_at(reader->fd, seam, 2, start - 1, error))
        return false;
    if (g_str_equal(seam, "\r\n"))
        return FAIL(error, "its header ends in CR LF, as if it was written as text, and the format "
                           "has one character there");
    return fseeko(pbm->stream, (off_t)end, SEEK_SET) == 0 ? check_last_frame(pbm->stream, error)
                                                          : FAIL_ERRNO(error);
}

/* Each runs from a # in the header to the end of its line. */
static bool read_comments(netpbm_reader *pbm, GError **error) {
    size_t size = (size_t)pbm->data_offset;
    g_autofree char *header = try_allocate(size + 1, error);
    if (!header || !read_at(pbm->base.fd, header, size, 0, error))
        return false;
    pbm->base.metadata->format = &netpbm_writer_format;
    for (const char *at = header; (at = strchr(at, '#'));) {
        at += at[1] == ' ' ? 2 : 1;
        size_t length = strcspn(at, "\r\n");
        metadata_add_comment(pbm->base.metadata, at, length);
        at += length;
    }
    return true;
}

static void clear(image_reader *reader) {
    g_clear_pointer(&((netpbm_reader *)reader)->stream, fclose);
}

static bool open_netpbm(image_reader *reader, GError **error) {
    netpbm_reader *pbm = (netpbm_reader *)reader;
    reader->read = read_rows;
    reader->clear = clear;
    pbm->stream = fdopen(dup(reader->fd), "rb");
    if (!pbm->stream)
        return FAIL_ERRNO(error);
    bool has_magic = getc(pbm->stream) == 'P';
    pbm->kind = (char)getc(pbm->stream);
    if (!has_magic || !pbm->kind || !is_one_of(pbm, "123456fF"))
        return FAIL(error, "it is not a PBM, PGM, PPM or PFM file");
    guint64 width, height;
    if (!read_number(pbm->stream, false, 1, MAX_SIDE, &width, error) ||
        !read_number(pbm->stream, false, 1, MAX_SIDE, &height, error) || !read_range(pbm, error))
        return false;

    clf_type whole = pbm->maxval > UINT8_MAX ? CLF_U16 : CLF_U8;
    image_layout *layout = &reader->layout;
    *layout = image_from_shape(is_one_of(pbm, "fF") ? CLF_F32 : whole,
                               is_one_of(pbm, "36F") ? 3 : 2, (size_t[]){height, width, 3}, true);
    pbm->data_offset = ftello(pbm->stream);
    pbm->stored_row_bytes = is_one_of(pbm, "123") ? width * layout->channels
                            : pbm->kind == '4'    ? (width + 7) / 8
                                                  : image_row_bytes(layout);
    return check_length(pbm, error) && read_comments(pbm, error);
}

const reader_format netpbm_reader_format = {sizeof(netpbm_reader), open_netpbm};
