#include "files/photoshop.h"

enum {
    RESOURCE_RESOLUTION = 0x03ed,
    RESOURCE_IPTC = 0x0404,
    RESOURCE_GUIDES = 0x0408,
    RESOURCE_OLD_THUMBNAIL = 0x0409,
    RESOURCE_THUMBNAIL = 0x040c,
};

/* A resource is a signature of four bytes, a number of two, a name after its length, the data's
 * size in four bytes, and the data. The name and the data are each padded to an even size. */
#define NAME_OFFSET 6

static size_t padded(size_t size) {
    return size + size % 2;
}

/* One that is damaged is taken to run to the end. */
static size_t resource_size(const guchar *resource, size_t left) {
    guint32 size;
    size_t header = left > NAME_OFFSET ? NAME_OFFSET + padded(1U + resource[NAME_OFFSET]) : left;
    if (header + sizeof size > left)
        return left;
    memcpy(&size, resource + header, sizeof size);
    return MIN(header + sizeof size + padded(GUINT32_FROM_BE(size)), left);
}

static GBytes *without(GBytes *resources, int one, int other) {
    gsize left;
    const guchar *at = g_bytes_get_data(resources, &left);
    GByteArray *kept = g_byte_array_new();
    while (left) {
        size_t size = resource_size(at, left);
        int number = size > NAME_OFFSET ? at[4] << 8 | at[5] : 0;
        if (number != one && number != other)
            g_byte_array_append(kept, at, (guint)size);
        at += size;
        left -= size;
    }
    return g_byte_array_free_to_bytes(kept);
}

static GBytes *holding_iptc(GBytes *record) {
    static const guchar start[] = {'8', 'B', 'I', 'M', RESOURCE_IPTC >> 8, RESOURCE_IPTC & 0xff,
                                   0,   0};
    guint size = (guint)g_bytes_get_size(record);
    guint32 stored_size = GUINT32_TO_BE(size);
    GByteArray *resource = g_byte_array_append(g_byte_array_new(), start, sizeof start);
    g_byte_array_append(resource, (const guchar *)&stored_size, sizeof stored_size);
    g_byte_array_append(resource, g_bytes_get_data(record, NULL), size);
    g_byte_array_append(resource, (const guchar *)"", size % 2);
    return g_byte_array_free_to_bytes(resource);
}

GBytes *photoshop_resources(const GArray *tags) {
    const metadata_tag *resources = tags_find(tags, TIFFTAG_PHOTOSHOP);
    const metadata_tag *iptc = tags_find(tags, TIFFTAG_RICHTIFFIPTC);
    if (resources)
        return without(resources->values, RESOURCE_THUMBNAIL, RESOURCE_OLD_THUMBNAIL);
    return iptc ? holding_iptc(iptc->values) : NULL;
}

GBytes *photoshop_without_geometry(GBytes *resources) {
    return without(resources, RESOURCE_RESOLUTION, RESOURCE_GUIDES);
}
