#include "files/tiff_metadata.h"

bool tiff_no_data(TIFF *handle, double *value) {
    uint32_t count = 0;
    const char *data = NULL;
    if (!TIFFFindField(handle, TIFFTAG_GDAL_NODATA, TIFF_ASCII) ||
        !TIFFGetField(handle, TIFFTAG_GDAL_NODATA, &count, &data))
        return false;
    g_autofree char *text = g_strndup(data, count);
    char *end;
    *value = g_ascii_strtod(text, &end);
    return end != text;
}

void tiff_metadata_read(TIFF *handle, G_GNUC_UNUSED const tiff_page *page, image_reader *reader) {
    image_layout *layout = &reader->layout;
    uint32_t profile_size = 0;
    const void *profile = NULL;
    if (TIFFGetField(handle, TIFFTAG_ICCPROFILE, &profile_size, &profile))
        layout->profile = g_bytes_new(profile, profile_size);
    layout->has_no_data = tiff_no_data(handle, &layout->no_data);
}
