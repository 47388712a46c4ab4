/* Writing TIFF, a page for each plane, or BigTIFF where that is needed. A pyramid's levels are
 * the SubIFDs of each page. */
#include "files/description.h"
#include "files/io.h"
#include "files/pyramid.h"
#include "files/tiff_blocks.h"
#include "files/tiff_compress.h"
#include "files/tiff_metadata_write.h"

#include <unistd.h>

#define STRIP_BYTES ((size_t)1 << 20)

/* These are smaller, so that the threads can share a small image. */
#define COMPRESSED_STRIP_BYTES ((size_t)256 << 10)

/* More than a directory's entries and resolution take, without its other values. */
#define DIRECTORY_BYTES 288

/* The two more entries of tiles and a predictor. */
#define ENCODING_BYTES 24

/* The entry that flags a level, and its share of the entry that lists it. */
#define LEVEL_BYTES 28

/* libtiff visits no more directories than this. */
#define MAX_DIRECTORIES ((size_t)1 << 20)

typedef struct {
    image_writer base;
    tiff_file file;
    tiff_metadata metadata;
    tiff_grid grid;

    /* All the directories come first, so that the planes can lie end to end. */
    bool contiguous;
    size_t pages; /* The planes that have a directory. Any others just follow them. */

    tiff_blocks *blocks; /* NULL if rows go into the file as they are. */
    pyramid *levels;     /* NULL if there is only the largest. */
} tiff_writer;

/* A level below the largest, while it is being written. */
typedef struct {
    const tiff_writer *tiff;
    tiff_grid grid;
} level_writer;

/* libtiff's own message for a failed write leaves out the reason. */
static bool failed(const tiff_writer *tiff, GError **error) {
    const tiff_file *file = &tiff->file;
    return FAIL(error, "%s",
                file->last_errno ? g_strerror(file->last_errno)
                : file->message  ? file->message
                                 : "libtiff failed");
}

static bool is_tiled(const tiff_writer *tiff) {
    return tiff->base.layout.encoding.tile_height > 0;
}

static bool is_encoded(const tiff_writer *tiff) {
    return is_tiled(tiff) || tiff->base.layout.encoding.codec;
}

static tiff_grid choose_grid(const image_layout *layout) {
    const tiff_encoding *encoding = &layout->encoding;
    tiff_grid grid = {.height = encoding->tile_height,
                      .width = encoding->tile_width,
                      .layers = description_is_planar(layout) ? layout->channels : 1};
    if (!encoding->tile_height) {
        size_t bytes = encoding->codec ? COMPRESSED_STRIP_BYTES : STRIP_BYTES;
        grid.height = CLAMP(bytes / image_row_bytes(layout), 1, layout->height);
        grid.width = layout->width;
    }
    grid.down = (layout->height + grid.height - 1) / grid.height;
    grid.across = (layout->width + grid.width - 1) / grid.width;
    grid.block_bytes =
        grid.height * grid.width * (layout->channels / grid.layers) * clf_type_size(layout->type);
    return grid;
}

static unsigned level_count(const tiff_writer *tiff) {
    return tiff->levels ? pyramid_count(tiff->levels) : 1;
}

static bool set_storage(const tiff_writer *tiff, const image_layout *layout,
                        const tiff_grid *grid) {
    TIFF *handle = tiff->file.handle;
    return tiff_set_shape(handle, layout->height, layout->width, layout->channels, layout->type) &&
           tiff_set_compression(handle, &layout->encoding, layout->type) &&
           TIFFSetField(handle, TIFFTAG_PLANARCONFIG,
                        grid->layers > 1 ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG) &&
           (!is_tiled(tiff) || TIFFSetField(handle, TIFFTAG_TILEWIDTH, (uint32_t)grid->width)) &&
           TIFFSetField(handle, is_tiled(tiff) ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP,
                        (uint32_t)grid->height);
}

/* libtiff takes the directories that follow a page with SubIFDs for those, and fills in the places.
 */
static bool set_tags(const tiff_writer *tiff, size_t plane, GError **error) {
    static const guint64 places[PYRAMID_MAX_LEVELS];
    TIFF *handle = tiff->file.handle;
    return set_storage(tiff, &tiff->base.layout, &tiff->grid) &&
           (!tiff->levels ||
            TIFFSetField(handle, TIFFTAG_SUBIFD, (int)level_count(tiff) - 1, places)) &&
           tiff_metadata_set(&tiff->metadata, handle, plane, error);
}

/* Their blocks' places are left as zeros, which libtiff later overwrites where they stand. */
static bool write_directories(const tiff_writer *tiff, GError **error) {
    TIFF *handle = tiff->file.handle;
    for (size_t plane = 0; plane < tiff->pages; plane++)
        if (!set_tags(tiff, plane, error) || !TIFFWriteCheck(handle, is_tiled(tiff), "TIFF") ||
            !TIFFWriteDirectory(handle))
            return false;
    return true;
}

static bool start_page(const tiff_writer *tiff, size_t plane, GError **error) {
    if (!tiff->contiguous)
        return set_tags(tiff, plane, error);
    return plane ? TIFFReadDirectory(tiff->file.handle) : TIFFSetDirectory(tiff->file.handle, 0);
}

static bool end_page(const tiff_writer *tiff) {
    return (tiff->contiguous ? TIFFFlush : TIFFWriteDirectory)(tiff->file.handle);
}

/* Each call appends to its tile or strip, and copies nothing. */
static bool append(const tiff_writer *tiff, size_t block, const void *data, size_t bytes) {
    return (is_tiled(tiff) ? TIFFWriteRawTile : TIFFWriteRawStrip)(
               tiff->file.handle, (uint32_t)block, (void *)data, (tmsize_t)bytes) >= 0;
}

static bool store_block(void *user, size_t plane, size_t index, void *data, size_t bytes,
                        GError **error) {
    const tiff_writer *tiff = user;
    errno = 0;
    return ((index > 0 || start_page(tiff, plane, error)) && append(tiff, index, data, bytes) &&
            (index + 1 < tiff_grid_blocks(&tiff->grid) || end_page(tiff))) ||
           failed(tiff, error);
}

static bool write_blocks(image_writer *writer, size_t first, size_t count, const void *rows,
                         GError **error) {
    return tiff_blocks_write(((tiff_writer *)writer)->blocks, first, count, rows, error);
}

static bool store_tile(void *user, G_GNUC_UNUSED size_t plane, size_t index, void *data,
                       size_t bytes, GError **error) {
    const level_writer *level = user;
    errno = 0;
    return append(level->tiff, index, data, bytes) || failed(level->tiff, error);
}

static bool pass_to_blocks(void *blocks, size_t first, size_t count, const void *rows,
                           GError **error) {
    return tiff_blocks_write(blocks, first, count, rows, error);
}

static bool write_level(const tiff_writer *tiff, unsigned index, GError **error) {
    TIFF *handle = tiff->file.handle;
    const image_layout *layout = pyramid_level(tiff->levels, index);
    level_writer level = {tiff, choose_grid(layout)};
    errno = 0;
    if (!TIFFSetField(handle, TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE) ||
        !set_storage(tiff, layout, &level.grid) || !tiff_metadata_set_level(layout, handle))
        return failed(tiff, error);
    image_layout plane = *layout;
    plane.planes = 1;
    tiff_blocks *blocks = tiff_blocks_new(&plane, &level.grid, store_tile, &level, error);
    bool ok = blocks && pyramid_give(tiff->levels, index, pass_to_blocks, blocks, error) &&
              tiff_blocks_finish(blocks, error);
    g_clear_pointer(&blocks, tiff_blocks_free);
    return ok && (TIFFWriteDirectory(handle) || failed(tiff, error));
}

/* Each plane is followed by its levels. */
static bool write_pyramids(image_writer *writer, size_t first, size_t count, const void *rows,
                           GError **error) {
    const tiff_writer *tiff = (tiff_writer *)writer;
    const size_t height = writer->layout.height;
    for (size_t row = first, some; row < first + count; row += some) {
        const void *part = (const guchar *)rows + (row - first) * image_row_bytes(&writer->layout);
        some = MIN(first + count - row, height - row % height);
        if (!tiff_blocks_write(tiff->blocks, row, some, part, error) ||
            !pyramid_take(tiff->levels, row % height, some, part, error))
            return false;
        if ((row + some) % height)
            continue;
        if (!tiff_blocks_finish(tiff->blocks, error))
            return false;
        for (unsigned level = 1; level < level_count(tiff); level++)
            if (!write_level(tiff, level, error))
                return false;
    }
    return true;
}

static bool write_rows(image_writer *writer, size_t first, size_t count, const void *rows,
                       GError **error) {
    tiff_writer *tiff = (tiff_writer *)writer;
    size_t height = writer->layout.height, row_bytes = image_row_bytes(&writer->layout);
    size_t done = 0;
    errno = 0;
    while (done < count && first + done < tiff->pages * height) {
        size_t y = (first + done) % height, strip = y / tiff->grid.height;
        size_t some = MIN(count - done, MIN(height, (strip + 1) * tiff->grid.height) - y);
        if ((y == 0 && !start_page(tiff, (first + done) / height, error)) ||
            !append(tiff, strip, (const guchar *)rows + done * row_bytes, some * row_bytes) ||
            (y + some == height && !end_page(tiff)))
            return failed(tiff, error);
        done += some;
    }
    if (done < count && lseek(writer->file->fd, 0, SEEK_END) < 0)
        return FAIL_ERRNO(error);
    return write_all(writer->file->fd, (const guchar *)rows + done * row_bytes,
                     (count - done) * row_bytes, error);
}

static bool finish(image_writer *writer, GError **error) {
    tiff_writer *tiff = (tiff_writer *)writer;
    if (tiff->blocks && !tiff_blocks_finish(tiff->blocks, error))
        return false;
    tiff_close(&tiff->file);
    return tiff_metadata_finish(&tiff->metadata, writer->file->fd, error);
}

static void clear(image_writer *writer) {
    tiff_writer *tiff = (tiff_writer *)writer;
    tiff_close(&tiff->file);
    tiff_metadata_clear(&tiff->metadata);
    g_clear_pointer(&tiff->blocks, tiff_blocks_free);
    g_clear_pointer(&tiff->levels, pyramid_free);
}

/* No less than a directory of that layout takes with its pixels, however badly they compress. */
static size_t page_bytes(const tiff_writer *tiff, const image_layout *layout) {
    const tiff_grid grid = choose_grid(layout);
    size_t blocks = tiff_grid_blocks(&grid), pixels = layout->height * image_row_bytes(layout);
    if (is_encoded(tiff))
        pixels = blocks * tiff_encoded_bound(&layout->encoding, grid.block_bytes) + ENCODING_BYTES;
    /* A channel has three short values, and a block two long ones. */
    return pixels + DIRECTORY_BYTES + 6 * layout->channels + 8 * blocks;
}

/* Whether the pages may need offsets of more than 32 bits. */
static bool is_large(const tiff_writer *tiff) {
    size_t page = page_bytes(tiff, &tiff->base.layout);
    for (unsigned level = 1; level < level_count(tiff); level++)
        page += page_bytes(tiff, pyramid_level(tiff->levels, level)) + LEVEL_BYTES;
    size_t metadata = tiff_metadata_bytes(&tiff->metadata, tiff->pages * level_count(tiff));
    return metadata > UINT32_MAX || times(tiff->pages, page) > UINT32_MAX - metadata;
}

/* ImageJ cannot read BigTIFF. Past 4 GiB it expects a directory for the first plane alone, which
 * can't describe tiles. */
static bool choose_bigtiff(tiff_writer *tiff) {
    bool asked = !g_str_has_prefix(tiff->base.extension, ".tif");
    tiff->pages = tiff->base.layout.planes;
    if (tiff->contiguous && !is_tiled(tiff) &&
        ((is_large(tiff) && !asked) || tiff->pages > MAX_DIRECTORIES))
        tiff->pages = 1;
    return asked || is_large(tiff);
}

/* ImageJ undoes a predictor only in LZW of 8 or 16 bits, and shows noise for any other. */
static bool imagej_undoes_predictor(const image_layout *layout) {
    const tiff_codec *codec = layout->encoding.codec;
    return codec && codec->scheme == COMPRESSION_LZW && clf_type_size(layout->type) <= 2;
}

static bool follow_description(tiff_writer *tiff, GError **error) {
    image_layout *layout = &tiff->base.layout;
    bool fits = description_fits(layout);
    g_autofree char *description = fits ? description_write(layout, error) : NULL;
    tiff_metadata_init(&tiff->metadata, layout, description);
    if (layout->encoding.pyramid)
        return !*error && tiff_metadata_make_ome(&tiff->metadata, error);
    /* Readers go by the pages of a compressed stack. Uncompressed tiles that are as wide as the
     * image can pass for plain rows, so those lie end to end too. */
    tiff->contiguous =
        fits && layout->description->contiguous && layout->planes > 1 && !layout->encoding.codec;
    if (description && description_is_imagej(description))
        layout->encoding.has_predictor &= imagej_undoes_predictor(layout);
    return !*error;
}

/* What is written can then be read back. */
static bool check_encoding(const tiff_writer *tiff, GError **error) {
    const tiff_grid *grid = &tiff->grid;
    if (times(grid->layers * grid->across, grid->block_bytes) > TIFF_MAX_BAND_BYTES)
        return FAIL(error, "%s",
                    is_tiled(tiff)
                        ? "a row of its tiles would pass 1 GiB; use a smaller --tiff-tile"
                        : "a row of more than 1 GiB can't be compressed");
    return tiff->base.layout.planes <= MAX_DIRECTORIES / level_count(tiff) ||
           FAIL(error, "a tiled or compressed TIFF has at most %zu pages%s", MAX_DIRECTORIES,
                tiff->levels ? ", counting their levels" : "");
}

static bool open_tiff(image_writer *writer, GError **error) {
    tiff_writer *tiff = (tiff_writer *)writer;
    const image_layout *layout = &writer->layout;
    if (MAX(layout->width, layout->height) > UINT32_MAX || layout->channels > UINT16_MAX)
        return FAIL(error, "the image is too large for TIFF; use .npy");
    tiff->grid = choose_grid(layout);
    writer->write = write_rows;
    writer->finish = finish;
    writer->clear = clear;
    if (layout->encoding.pyramid && pyramid_has_levels(layout) &&
        !(tiff->levels = pyramid_new(layout, writer->file, error)))
        return false;
    if ((is_encoded(tiff) && !check_encoding(tiff, error)) || !follow_description(tiff, error))
        return false;
    if (is_encoded(tiff) || tiff->grid.layers > 1) {
        writer->write = tiff->levels ? write_pyramids : write_blocks;
        if (!(tiff->blocks = tiff_blocks_new(layout, &tiff->grid, store_block, tiff, error)))
            return false;
    }
    errno = 0;
    return (tiff_open_output(&tiff->file, writer->file->fd, choose_bigtiff(tiff)) &&
            tiff_metadata_start(&tiff->metadata, tiff->file.handle) &&
            (!tiff->contiguous || write_directories(tiff, error))) ||
           failed(tiff, error);
}

const writer_format tiff_writer_format = {.size = sizeof(tiff_writer), .open = open_tiff};
