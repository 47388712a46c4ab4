/* Writing PNG files. Compression takes many times as long as a filter, and no PNG library shares it
 * among threads, so this does. The bands are fixed, so the bytes do not depend on the threads. */
#include "files/io.h"
#include "files/picture.h"
#include "files/png_band.h"
#include "files/png_metadata.h"
#include "files/threads.h"

#include <math.h>
#include <zlib.h>

#define BAND_BYTES ((size_t)128 << 10)

/* The pixels that may wait to be compressed and written, unless one band is larger. */
#define HELD_BYTES ((size_t)8 << 20)

#define NO_MEMORY "there is no memory to compress it"

typedef struct {
    png_band band;
    bool is_packed;
} task;

typedef struct {
    image_writer base;
    size_t band_rows;
    GThreadPool *pool;
    png_band filling;
    GQueue tasks; /* In the file's order. */
    unsigned long checksum;

    GMutex lock; /* Guards each task's `is_packed`. */
    GCond packed;
} png_writer;

static bool write_chunk(const png_writer *png, const char *name, const void *data, size_t bytes,
                        GError **error) {
    guint32 head[2] = {GUINT32_TO_BE((guint32)bytes)};
    memcpy(&head[1], name, sizeof head[1]);
    uLong crc = crc32_z(crc32_z(0, (const Bytef *)&head[1], sizeof head[1]), data, bytes);
    guint32 tail = GUINT32_TO_BE((guint32)crc);
    int fd = png->base.file->fd;
    return write_all(fd, head, sizeof head, error) && write_all(fd, data, bytes, error) &&
           write_all(fd, &tail, sizeof tail, error);
}

static bool write_header(const png_writer *png, GError **error) {
    static const guchar colour_types[] = {[1] = 0, [2] = 4, [3] = 2, [4] = 6};
    const image_layout *layout = &png->base.layout;
    const struct {
        guint32 width, height;
        guchar bits, colour_type, methods[3];
    } header = {.width = GUINT32_TO_BE((guint32)layout->width),
                .height = GUINT32_TO_BE((guint32)layout->height),
                .bits = (guchar)(8 * clf_type_size(layout->type)),
                .colour_type = colour_types[layout->channels]};
    return write_all(png->base.file->fd, PNG_SIGNATURE, strlen(PNG_SIGNATURE), error) &&
           write_chunk(png, "IHDR", &header, 13, error);
}

static bool write_profile(const png_writer *png, GError **error) {
    static const char name_and_method[] = "icc\0";
    if (!png->base.layout.profile)
        return true;
    gsize size;
    const void *profile = g_bytes_get_data(png->base.layout.profile, &size);
    uLongf room = compressBound(size);
    g_autofree guchar *chunk = g_malloc(sizeof name_and_method + room);
    memcpy(chunk, name_and_method, sizeof name_and_method);
    if (compress(chunk + sizeof name_and_method, &room, profile, size) != Z_OK)
        return FAIL(error, NO_MEMORY);
    return write_chunk(png, "iCCP", chunk, sizeof name_and_method + room, error);
}

static guint32 per_metre(const image_resolution *resolution, double value) {
    double units = resolution->unit == PER_INCH ? 1000 / MM_PER_INCH : 100;
    guint32 rounded = (guint32)CLAMP(round(value * units), 1, G_MAXINT32);
    return GUINT32_TO_BE(rounded);
}

static bool write_resolution(const png_writer *png, GError **error) {
    const image_resolution *resolution = &png->base.layout.resolution;
    if (!picture_has_resolution(resolution))
        return true;
    const struct {
        guint32 x, y;
        guchar is_per_metre;
    } chunk = {per_metre(resolution, resolution->x), per_metre(resolution, resolution->y), true};
    return write_chunk(png, "pHYs", &chunk, 9, error);
}

static bool write_metadata(const png_writer *png, GError **error) {
    g_autoptr(GArray) chunks = png_metadata_chunks(&png->base.layout);
    for (guint i = 0; i < chunks->len; i++) {
        const metadata_block *chunk = &g_array_index(chunks, metadata_block, i);
        guint32 name = GUINT32_TO_BE(chunk->code);
        gsize size;
        const void *data = g_bytes_get_data(chunk->data, &size);
        if (!write_chunk(png, (const char *)&name, size ? data : "", size, error))
            return false;
    }
    return true;
}

static void run_task(void *data, void *user) {
    task *work = data;
    png_writer *png = user;
    png_band_pack(&work->band, &png->base.layout);
    g_mutex_lock(&png->lock);
    work->is_packed = true;
    g_cond_signal(&png->packed);
    g_mutex_unlock(&png->lock);
}

static void free_task(void *data) {
    task *work = data;
    g_free(work->band.pixels);
    g_free(work->band.packed);
    g_free(work);
}

static bool write_oldest(png_writer *png, GError **error) {
    task *work = g_queue_pop_head(&png->tasks);
    const png_band *band = &work->band;
    g_mutex_lock(&png->lock);
    while (!work->is_packed)
        g_cond_wait(&png->packed, &png->lock);
    g_mutex_unlock(&png->lock);
    size_t filtered_bytes = band->rows * (1 + image_row_bytes(&png->base.layout));
    png->checksum = adler32_combine(png->checksum, band->checksum, (z_off_t)filtered_bytes);
    bool ok = band->packed ? write_chunk(png, "IDAT", band->packed, band->packed_bytes, error)
                           : FAIL(error, NO_MEMORY);
    free_task(work);
    return ok;
}

/* Hands the band that is full to a thread, and begins the next with a copy of its last row. */
static bool pass_on(png_writer *png, GError **error) {
    size_t row_bytes = image_row_bytes(&png->base.layout);
    guchar *next = try_allocate((1 + png->band_rows) * row_bytes, error);
    if (!next)
        return false;
    memcpy(next, png->filling.pixels + png->filling.rows * row_bytes, row_bytes);
    task *work = g_new0(task, 1);
    work->band = png->filling;
    png->filling = (png_band){.pixels = next};
    g_queue_push_tail(&png->tasks, work);
    g_thread_pool_push(png->pool, work, NULL);
    return png->tasks.length * png->band_rows * row_bytes <= HELD_BYTES || write_oldest(png, error);
}

static bool write_rows(image_writer *writer, size_t first, size_t count, const void *rows,
                       GError **error) {
    png_writer *png = (png_writer *)writer;
    png_band *band = &png->filling;
    size_t row_bytes = image_row_bytes(&writer->layout);
    for (size_t y = 0; y < count; y++) {
        memcpy(band->pixels + ++band->rows * row_bytes, (const guchar *)rows + y * row_bytes,
               row_bytes);
        band->is_last = first + y + 1 == writer->layout.height;
        if ((band->is_last || band->rows == png->band_rows) && !pass_on(png, error))
            return false;
    }
    return true;
}

static bool finish(image_writer *writer, GError **error) {
    png_writer *png = (png_writer *)writer;
    while (png->tasks.length)
        if (!write_oldest(png, error))
            return false;
    guint32 checksum = GUINT32_TO_BE((guint32)png->checksum);
    return write_chunk(png, "IDAT", &checksum, sizeof checksum, error) &&
           write_chunk(png, "IEND", "", 0, error);
}

static void clear(image_writer *writer) {
    png_writer *png = (png_writer *)writer;
    if (png->pool)
        g_thread_pool_free(png->pool, TRUE, TRUE);
    g_queue_clear_full(&png->tasks, free_task);
    g_free(png->filling.pixels);
    g_cond_clear(&png->packed);
    g_mutex_clear(&png->lock);
}

static bool open_png(image_writer *writer, GError **error) {
    static const picture_limits limits = {.channels = 1 << 1 | 1 << 2 | 1 << 3 | 1 << 4,

                                          .max_side = PICTURE_MAX_SIDE};
    static const guchar zlib_header[] = {0x78, 0x01};
    png_writer *png = (png_writer *)writer;
    if (!picture_fits(writer, &limits, error))
        return false;
    g_mutex_init(&png->lock);
    g_cond_init(&png->packed);
    writer->write = write_rows;
    writer->finish = finish;
    writer->clear = clear;
    size_t row_bytes = image_row_bytes(&writer->layout);
    png->band_rows = MAX(BAND_BYTES / row_bytes, 1);
    png->checksum = adler32_z(0, NULL, 0);
    if (!(png->filling.pixels = try_allocate((1 + png->band_rows) * row_bytes, error)))
        return false;
    memset(png->filling.pixels, 0, row_bytes);
    png->pool = thread_pool_new(run_task, png, "compress", error);
    return png->pool && write_header(png, error) && write_profile(png, error) &&
           write_resolution(png, error) && write_metadata(png, error) &&
           write_chunk(png, "IDAT", zlib_header, sizeof zlib_header, error);
}

const writer_format png_writer_format = {sizeof(png_writer), open_png};
