/* Writing PNG, JPEG and Netpbm files. libvips pulls the rows that it saves, while a job pushes
 * them, so the saver runs on a thread of its own and takes each batch as it is offered. */
#include "files/image.h"
#include "files/io.h"
#include "files/libvips.h"

/* libvips would quietly convert whatever a format cannot hold. */
typedef struct {
    const char *extension, *options;
    unsigned channels; /* Bit n is set if it holds n channels. */
    bool has_u16, has_cmyk;
    size_t max_side;
} format_limits;

static const format_limits formats[] = {
    {".png", "", 1 << 1 | 1 << 2 | 1 << 3 | 1 << 4, true, false, VIPS_MAX_COORD - 1},
    {".jpg", "[Q=95]", 1 << 1 | 1 << 3, false, true, 65500},
    {".jpeg", "[Q=95]", 1 << 1 | 1 << 3, false, true, 65500},
    {".pgm", "[strip]", 1 << 1, true, false, VIPS_MAX_COORD - 1},
    {".ppm", "[strip]", 1 << 3, true, false, VIPS_MAX_COORD - 1},
};

typedef struct {
    image_writer base;
    const format_limits *format;
    GThread *saver;
    GError *save_error; /* The saver's own, until it has stopped. */

    GMutex lock; /* Guards what follows. */
    GCond changed;
    const char *offered; /* Rows [first, end), of which the saver has taken those above `taken`. */
    size_t first, taken, end;
    bool stopped; /* The saver has returned, or no more rows will come. */
} libvips_writer;

/* vips_sequential asks for each row once, in order. */
static int take_rows(VipsRegion *region, G_GNUC_UNUSED void *sequence, void *user,
                     G_GNUC_UNUSED void *unused, G_GNUC_UNUSED gboolean *stop) {
    libvips_writer *vips = user;
    size_t row_bytes = image_row_bytes(&vips->base.layout);
    int y = region->valid.top, bottom = VIPS_RECT_BOTTOM(&region->valid);
    g_mutex_lock(&vips->lock);
    for (; y < bottom; y++) {
        while (vips->taken == vips->end && !vips->stopped)
            g_cond_wait(&vips->changed, &vips->lock);
        if (vips->stopped || vips->taken != (size_t)y)
            break;
        memcpy(libvips_row(region, (size_t)y),
               vips->offered + (vips->taken - vips->first) * row_bytes, row_bytes);
        if (++vips->taken == vips->end)
            g_cond_broadcast(&vips->changed);
    }
    g_mutex_unlock(&vips->lock);
    return y == bottom ? 0 : -1;
}

static gint64 write_bytes(G_GNUC_UNUSED VipsTargetCustom *target, const void *data, gint64 size,
                          void *user) {
    libvips_writer *vips = user;
    return write_all(vips->base.file->fd, data, (size_t)size, &vips->save_error) ? size : -1;
}

/* libvips always writes a resolution, and 72 dpi is the usual way to give none. */
static double per_mm(const image_resolution *resolution, double value) {
    if (value <= 0 || resolution->unit == PER_NO_UNIT)
        return 72 / MM_PER_INCH;
    return value / (resolution->unit == PER_INCH ? MM_PER_INCH : 10);
}

static VipsImage *describe(const image_layout *layout) {
    bool wide = layout->type == CLF_U16;
    VipsInterpretation meaning = wide ? VIPS_INTERPRETATION_GREY16 : VIPS_INTERPRETATION_B_W;
    if (layout->channels >= 3)
        meaning = wide ? VIPS_INTERPRETATION_RGB16 : VIPS_INTERPRETATION_sRGB;
    if (layout->colour == COLOUR_CMYK)
        meaning = VIPS_INTERPRETATION_CMYK;
    VipsImage *image = vips_image_new();
    vips_image_init_fields(image, (int)layout->width, (int)layout->height, (int)layout->channels,
                           wide ? VIPS_FORMAT_USHORT : VIPS_FORMAT_UCHAR, VIPS_CODING_NONE, meaning,
                           per_mm(&layout->resolution, layout->resolution.x),
                           per_mm(&layout->resolution, layout->resolution.y));
    if (layout->orientation)
        vips_image_set_int(image, VIPS_META_ORIENTATION, (int)layout->orientation);
    if (layout->profile)
        vips_image_set_blob_copy(image, VIPS_META_ICC_NAME, g_bytes_get_data(layout->profile, NULL),
                                 g_bytes_get_size(layout->profile));
    return image;
}

static void stop(libvips_writer *vips) {
    g_mutex_lock(&vips->lock);
    vips->stopped = true;
    g_cond_broadcast(&vips->changed);
    g_mutex_unlock(&vips->lock);
}

static void *save(void *user) {
    libvips_writer *vips = user;
    g_autoptr(libvips_image) source = describe(&vips->base.layout);
    g_autoptr(libvips_image) ordered = NULL;
    g_autoptr(GObject) target = G_OBJECT(vips_target_custom_new());
    g_signal_connect(target, "write", G_CALLBACK(write_bytes), vips);
    g_autofree char *suffix = g_strconcat(vips->format->extension, vips->format->options, NULL);
    if (vips_image_pipelinev(source, VIPS_DEMAND_STYLE_THINSTRIP, NULL) ||
        vips_image_generate(source, NULL, take_rows, NULL, vips, NULL) ||
        vips_sequential(source, &ordered, "tile_height", 8, NULL) ||
        vips_image_write_to_target(ordered, suffix, VIPS_TARGET(target), NULL))
        libvips_failed("libvips could not save it", &vips->save_error);
    stop(vips);
    return NULL;
}

static bool finish(image_writer *writer, GError **error) {
    libvips_writer *vips = (libvips_writer *)writer;
    g_thread_join(g_steal_pointer(&vips->saver));
    return !vips->save_error || FAIL(error, "%s", vips->save_error->message);
}

static bool write_rows(image_writer *writer, size_t first, size_t count, const void *rows,
                       GError **error) {
    libvips_writer *vips = (libvips_writer *)writer;
    g_mutex_lock(&vips->lock);
    vips->offered = rows;
    vips->first = first;
    vips->end = first + count;
    g_cond_broadcast(&vips->changed);
    while (vips->taken < vips->end && !vips->stopped)
        g_cond_wait(&vips->changed, &vips->lock);
    bool taken = vips->taken == vips->end;
    g_mutex_unlock(&vips->lock);
    return taken || (finish(writer, error) && FAIL(error, "libvips stopped before the last row"));
}

static void clear(image_writer *writer) {
    libvips_writer *vips = (libvips_writer *)writer;
    stop(vips);
    g_clear_pointer(&vips->saver, g_thread_join);
    g_clear_error(&vips->save_error);
    g_cond_clear(&vips->changed);
    g_mutex_clear(&vips->lock);
}

static bool check_fits(const format_limits *format, const image_layout *layout, GError **error) {
    const char *name = format->extension;
    if (layout->planes > 1)
        return FAIL(error,
                    "%s holds one image, and this is a stack of %zu; use .tif or .npy, or "
                    "--channels-last if it is a colour .npy",
                    name, layout->planes);
    if (layout->type != CLF_U8 && !(layout->type == CLF_U16 && format->has_u16))
        return FAIL(error, "%s cannot hold %s; use .tif or .npy, or --type u8%s", name,
                    clf_type_name(layout->type), format->has_u16 ? " or u16" : "");
    if (layout->colour == COLOUR_CMYK
            ? !format->has_cmyk || layout->channels != 4
            : layout->channels > 4 || !(format->channels >> layout->channels & 1))
        return FAIL(error, "%s cannot hold %zu %schannel%s; use .tif or .npy", name,
                    layout->channels, layout->colour == COLOUR_CMYK ? "CMYK " : "",
                    layout->channels > 1 ? "s" : "");
    if (MAX(layout->width, layout->height) > format->max_side)
        return FAIL(error, "%s holds at most %zu pixels on a side; use .tif or .npy", name,
                    format->max_side);
    return true;
}

static bool open_image(image_writer *writer, GError **error) {
    libvips_writer *vips = (libvips_writer *)writer;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_equal(formats[i].extension, writer->extension))
            vips->format = &formats[i];
    if (!vips->format)
        return FAIL_USAGE(error, "the name must end in .tif, .npy, .png, .jpg, .pgm or .ppm");
    if (!check_fits(vips->format, &writer->layout, error) || !libvips_start(error))
        return false;
    g_mutex_init(&vips->lock);
    g_cond_init(&vips->changed);
    writer->write = write_rows;
    writer->finish = finish;
    writer->clear = clear;
    vips->saver = g_thread_new("saver", save, vips);
    return true;
}

const writer_format libvips_writer_format = {sizeof(libvips_writer), open_image};
