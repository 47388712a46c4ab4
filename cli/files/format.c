#include "files/format.h"

#include "files/element.h"
#include "files/picture.h"

#include <unistd.h>

/* The uses of an extension. */
enum {
    READS = 1,  /* An input so named has this format, whatever its signature. */
    WRITES = 2, /* An output so named gets this format. */
    LISTED = 4, /* Messages suggest it for an output. */
};

#define EXTENSIONS(...) ((const format_extension[]){__VA_ARGS__, {NULL, 0}})

static bool has_tiff_signature(const char *start) {
    static const char signatures[][4] = {"II*\0", "MM\0*", "II+\0", "MM\0+"};
    for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++)
        if (memcmp(start, signatures[i], sizeof *signatures) == 0)
            return true;
    return false;
}

static bool has_png_signature(const char *start) {
    return g_str_has_prefix(start, PNG_SIGNATURE);
}

static bool has_jpeg_signature(const char *start) {
    return g_str_has_prefix(start, JPEG_SIGNATURE);
}

static bool has_netpbm_signature(const char *start) {
    return start[0] == 'P' && g_ascii_isspace(start[2]) && strchr("123456fF", start[1]);
}

/* The last takes every file that no other does. */
static const image_format formats[] = {
    {
        /* An OME-TIFF set may keep its description in a companion file, named .ome. */
        .extensions =
            EXTENSIONS({".tif", READS | WRITES | LISTED}, {".tiff", READS | WRITES},
                       {".btf", READS | WRITES}, {".tf8", READS | WRITES}, {".ome", READS}),
        .has_signature = has_tiff_signature,
        .reader = &tiff_reader_format,
        .writer = &tiff_writer_format,
        .holds_series = true,
        .holds_no_data = true,
        .takes_encoding = true,
    },
    {
        .extensions = EXTENSIONS({".npy", READS | WRITES | LISTED}),
        .reader = &npy_reader_format,
        .writer = &npy_writer_format,
        .holds_empty = true,
        .is_bare_array = true,
    },
    {
        .extensions = EXTENSIONS({".png", WRITES | LISTED}),
        .has_signature = has_png_signature,
        .reader = &png_reader_format,
        .writer = &png_writer_format,
        .sample_bytes = 2,
        .implies_alpha = true,
        .has_straight_alpha = true,
    },
    {
        .extensions = EXTENSIONS({".jpg", WRITES | LISTED}, {".jpeg", WRITES}),
        .has_signature = has_jpeg_signature,
        .reader = &jpeg_reader_format,
        .writer = &jpeg_writer_format,
        .is_lossy = true,
        .sample_bytes = 1,
    },
    {
        .extensions =
            EXTENSIONS({".pgm", READS | WRITES | LISTED}, {".ppm", READS | WRITES | LISTED},
                       {".pbm", READS}, {".pnm", READS}, {".pfm", READS}),
        .has_signature = has_netpbm_signature,
        .reader = &netpbm_reader_format,
        .writer = &netpbm_writer_format,
        .sample_bytes = 2,
    },
    {
        /* A .mrxs is a JPEG, so its signature would give the thumbnail in place of the slide. */
        .extensions = EXTENSIONS({".mrxs", READS}),
        .reader = &libvips_reader_format,
    },
};

static const image_format *const fallback = &formats[G_N_ELEMENTS(formats) - 1];

const char *extension_of(const char *path) {
    const char *dot = strrchr(path, '.');
    g_autofree char *lower = g_ascii_strdown(dot && !strchr(dot, '/') ? dot : "", -1);
    return g_intern_string(lower);
}

static const image_format *find_by_name(const char *path, unsigned use) {
    const char *extension = extension_of(path);
    for (const image_format *format = formats; format <= fallback; format++)
        for (const format_extension *own = format->extensions; own->text; own++)
            if (own->uses & use && g_str_equal(own->text, extension))
                return format;
    return NULL;
}

static const image_format *find_by_signature(int fd) {
    char start[16] = "";
    if (pread(fd, start, sizeof start - 1, 0) > 0)
        for (const image_format *format = formats; format < fallback; format++)
            if (format->has_signature && format->has_signature(start))
                return format;
    return fallback;
}

const image_format *format_to_read(const char *path, int fd) {
    const image_format *format = find_by_name(path, READS);
    return format ? format : find_by_signature(fd);
}

const image_format *format_to_write(const char *path) {
    const image_format *format = find_by_name(path, WRITES);
    return format ? format : fallback;
}

char *format_list_outputs(void) {
    GString *list = g_string_new(NULL);
    const char *last = NULL;
    for (const image_format *format = formats; format <= fallback; format++) {
        for (const format_extension *own = format->extensions; own->text; own++) {
            if (!(own->uses & LISTED))
                continue;
            if (last)
                g_string_append_printf(list, "%s%s", list->len ? ", " : "", last);
            last = own->text;
        }
    }
    g_string_append_printf(list, " or %s", last);
    return g_string_free(list, FALSE);
}

bool format_holds(const image_format *format, clf_type type) {
    return !format->sample_bytes ||
           (type_range(type).low == 0 && clf_type_size(type) <= format->sample_bytes);
}
