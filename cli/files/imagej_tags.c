#include "files/imagej_tags.h"

#include "files/io.h"
#include "files/tiff_tags.h"

#include <unistd.h>

/* No tag has this number, and none that we write lies between it and ColorMap's. */
#define SPARE_TAG 329

/* The metadata is a header and then its items, and the other tag has the size of each. The header
 * is a signature, and for each kind of item a name and a count, all as 32-bit numbers. */
#define NAME(a, b, c, d) ((guint32)(a) << 24 | (guint32)(b) << 16 | (guint32)(c) << 8 | (d))
#define RANGES NAME('r', 'a', 'n', 'g')
#define LABELS NAME('l', 'a', 'b', 'l')
#define REGION NAME('r', 'o', 'i', ' ')
#define OVERLAY NAME('o', 'v', 'e', 'r')

/* The metadata that is being put together. */
typedef struct {
    GByteArray *header, *items;
    GArray *sizes; /* Of doubles. */
} imagej_block;

/* Text is UTF-16. Regions and plots are big-endian in any file. */
static size_t number_bytes(guint32 name) {
    if (name == NAME('i', 'n', 'f', 'o') || name == LABELS || name == NAME('p', 'r', 'o', 'p'))
        return 2;
    return name == RANGES ? sizeof(double) : 1;
}

static GPtrArray *items_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
}

/* A label stays if all the planes of its volume have it, as they have a channel's name. Any other
 * is left empty. */
static GPtrArray *project_labels(const GPtrArray *labels, const image_layout *output) {
    GPtrArray *kept = items_new();
    if (labels->len != image_source_planes(output))
        return kept;
    bool has_any = false;
    for (size_t plane = 0; plane < output->planes; plane++) {
        size_t z_of_plane = plane / output->interleave % output->depth;
        void **volume =
            labels->pdata + image_source_plane(output, plane - z_of_plane * output->interleave);
        bool is_shared = true;
        for (size_t z = 1; z < output->lost_depth; z++)
            is_shared &= g_bytes_equal(volume[0], volume[z * output->lost_interleave]);
        g_ptr_array_add(kept, is_shared ? g_bytes_ref(volume[0]) : g_bytes_new(NULL, 0));
        has_any |= is_shared;
    }
    if (!has_any)
        g_ptr_array_set_size(kept, 0);
    return kept;
}

/* Regions are given in pixels, and name the planes that they are on by their numbers. */
static GPtrArray *items_that_hold(guint32 name, GPtrArray *items, const image_layout *output) {
    if ((name == RANGES && output->values == VALUES_CHANGED) ||
        ((name == REGION || name == OVERLAY) && (output->lost_depth || output->lost_height)))
        return items_new();
    return name == LABELS && output->lost_depth ? project_labels(items, output)
                                                : g_ptr_array_ref(items);
}

static void append_kind(const imagej_block *block, guint32 name, const GPtrArray *items,
                        bool swaps) {
    if (items->len)
        g_byte_array_append(block->header, (const guchar *)(guint32[]){name, items->len}, 8);
    size_t unit = swaps ? number_bytes(name) : 1;
    for (guint i = 0; i < items->len; i++) {
        gsize size;
        const guchar *bytes = g_bytes_get_data(items->pdata[i], &size);
        g_autofree guchar *copy = g_memdup2(bytes, size);
        swap_bytes(copy, size / unit, unit);
        if (size)
            g_byte_array_append(block->items, copy, (guint)size);
        g_array_append_vals(block->sizes, &(double){(double)size}, 1);
    }
}

/* Returns false if the sizes and the header do not fit the data. */
static bool copy_items(const metadata_tag *data, const metadata_tag *sizes,
                       const image_layout *output, const imagej_block *block) {
    gsize total;
    const guchar *bytes = g_bytes_get_data(data->values, &total);
    double header_bytes = tag_number_at(sizes, 0);
    if (!(header_bytes >= 4 && header_bytes <= (double)total))
        return false;
    size_t offset = (size_t)header_bytes, item = 1;
    g_autofree guint32 *words = g_memdup2(bytes, offset);
    if (!output)
        swap_bytes(words, offset / 4, 4);
    g_byte_array_append(block->header, (const guchar *)words, 4);
    for (size_t word = 1; word + 1 < (size_t)header_bytes / 4; word += 2) {
        g_autoptr(GPtrArray) items = items_new();
        for (guint32 i = 0; i < words[word + 1]; i++, item++) {
            double size = item < tag_count(sizes) ? tag_number_at(sizes, item) : -1;
            if (!(size >= 0 && size <= (double)(total - offset)))
                return false;
            g_ptr_array_add(items, g_bytes_new_static(bytes + offset, (size_t)size));
            offset += (size_t)size;
        }
        g_autoptr(GPtrArray) kept =
            output ? items_that_hold(words[word], items, output) : g_ptr_array_ref(items);
        append_kind(block, words[word], kept, !output);
    }
    return true;
}

/* It fits them to `output`, or if that is NULL swaps them. */
static void rewrite(GArray *tags, const image_layout *output) {
    const metadata_tag *data = tags_find(tags, TIFFTAG_IMAGEJ_METADATA);
    const metadata_tag *sizes = tags_find(tags, TIFFTAG_IMAGEJ_METADATA_SIZES);
    g_autoptr(GByteArray) header = g_byte_array_new();
    g_autoptr(GByteArray) items = g_byte_array_new();
    g_autoptr(GArray) kept_sizes = g_array_new(FALSE, FALSE, sizeof(double));
    bool ok = data && sizes &&
              copy_items(data, sizes, output, &(imagej_block){header, items, kept_sizes});
    tags_remove(tags, TIFFTAG_IMAGEJ_METADATA);
    tags_remove(tags, TIFFTAG_IMAGEJ_METADATA_SIZES);
    if (!ok || !kept_sizes->len)
        return;
    g_array_prepend_vals(kept_sizes, &(double){header->len}, 1);
    g_byte_array_append(header, items->data, items->len);
    tags_add(tags, TIFFTAG_IMAGEJ_METADATA_SIZES, TIFF_LONG,
             g_bytes_new(kept_sizes->data, kept_sizes->len * sizeof(double)));
    tags_add(tags, TIFFTAG_IMAGEJ_METADATA, TIFF_BYTE, g_bytes_new(header->data, header->len));
}

void imagej_tags_swap(GArray *tags) {
    rewrite(tags, NULL);
}

void imagej_tags_fit(GArray *tags, const image_layout *output) {
    rewrite(tags, output);
}

GBytes *imagej_table_read(const tiff_file *file) {
    guint16 table[3 * IMAGEJ_TABLE_COLOURS];
    tiff_entry entry;
    g_autoptr(GError) damage = NULL;
    if (!tiff_stored_entry(file, TIFFTAG_COLORMAP, &entry, &damage) || entry.type != TIFF_SHORT ||
        entry.count != G_N_ELEMENTS(table) ||
        !read_at(file->fd, table, sizeof table, entry.values_place, &damage))
        return NULL;
    if (TIFFIsByteSwapped(file->handle))
        swap_bytes(table, G_N_ELEMENTS(table), sizeof *table);
    return g_bytes_new(table, sizeof table);
}

void imagej_table_set(TIFF *handle, GBytes *table) {
    const guint16 *colours = g_bytes_get_data(table, NULL);
    double numbers[3 * IMAGEJ_TABLE_COLOURS];
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        numbers[i] = colours[i];
    g_autoptr(GBytes) values = g_bytes_new(numbers, sizeof numbers);
    tiff_tag_set(handle, &(metadata_tag){SPARE_TAG, TIFF_SHORT, values});
}

bool imagej_table_rename(int fd, GError **error) {
    const guint16 tag = TIFFTAG_COLORMAP;
    tiff_file file;
    tiff_entry entry;
    bool ok = tiff_open_descriptor(&file, fd, (guint64)lseek(fd, 0, SEEK_END), error) &&
              tiff_stored_entry(&file, SPARE_TAG, &entry, error) &&
              (!entry.count || pwrite(fd, &tag, sizeof tag, (off_t)entry.place) == sizeof tag ||
               FAIL_ERRNO(error));
    tiff_close(&file);
    return ok;
}
