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

/* Text is UTF-16. Regions and plots are big-endian in any file. */
static size_t number_bytes(guint32 name) {
    if (name == NAME('i', 'n', 'f', 'o') || name == NAME('l', 'a', 'b', 'l') ||
        name == NAME('p', 'r', 'o', 'p'))
        return 2;
    return name == RANGES ? sizeof(double) : 1;
}

/* Returns false if the sizes and the header do not fit the data. */
static bool copy_items(const metadata_tag *data, const metadata_tag *sizes, bool swaps,
                       GByteArray *header, GByteArray *items, GArray *kept_sizes) {
    gsize total;
    const guchar *bytes = g_bytes_get_data(data->values, &total);
    double header_bytes = tag_number_at(sizes, 0);
    if (!(header_bytes >= 4 && header_bytes <= (double)total))
        return false;
    size_t offset = (size_t)header_bytes, item = 1;
    g_autofree guint32 *words = g_memdup2(bytes, offset);
    if (swaps)
        swap_bytes(words, offset / 4, 4);
    g_byte_array_append(header, (const guchar *)words, 4);
    for (size_t word = 1; word + 1 < (size_t)header_bytes / 4; word += 2) {
        bool is_kept = swaps || words[word] != RANGES;
        size_t unit = swaps ? number_bytes(words[word]) : 1;
        if (is_kept)
            g_byte_array_append(header, (const guchar *)&words[word], 8);
        for (guint32 i = 0; i < words[word + 1]; i++, item++) {
            double size = item < tag_count(sizes) ? tag_number_at(sizes, item) : -1;
            if (!(size >= 0 && size <= (double)(total - offset)))
                return false;
            g_autofree guchar *copy = g_memdup2(bytes + offset, (size_t)size);
            swap_bytes(copy, (size_t)size / unit, unit);
            offset += (size_t)size;
            if (is_kept) {
                g_byte_array_append(items, copy, (guint)size);
                g_array_append_val(kept_sizes, size);
            }
        }
    }
    return true;
}

/* It either swaps, or drops the ranges. */
static void rewrite(GArray *tags, bool swaps) {
    const metadata_tag *data = tags_find(tags, TIFFTAG_IMAGEJ_METADATA);
    const metadata_tag *sizes = tags_find(tags, TIFFTAG_IMAGEJ_METADATA_SIZES);
    g_autoptr(GByteArray) header = g_byte_array_new();
    g_autoptr(GByteArray) items = g_byte_array_new();
    g_autoptr(GArray) kept_sizes = g_array_new(FALSE, FALSE, sizeof(double));
    bool ok = data && sizes && copy_items(data, sizes, swaps, header, items, kept_sizes);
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
    rewrite(tags, true);
}

void imagej_tags_drop_ranges(GArray *tags) {
    rewrite(tags, false);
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
