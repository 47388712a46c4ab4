/* libtiff compresses only into a file, and a handle serves one thread. So each run becomes the
 * strips of a TIFF in memory. A tile is coded just as a strip of its size is. */
#include "files/tiff_compress.h"

#include "files/io.h"

#include <fcntl.h>

bool tiff_set_compression(TIFF *handle, const tiff_encoding *encoding, clf_type type) {
    if (!encoding->codec)
        return true;
    int predictor = tiff_sample_format(type) == SAMPLEFORMAT_IEEEFP ? PREDICTOR_FLOATINGPOINT
                                                                    : PREDICTOR_HORIZONTAL;
    return TIFFSetField(handle, TIFFTAG_COMPRESSION, (int)encoding->codec->scheme) &&
           (!encoding->has_predictor || TIFFSetField(handle, TIFFTAG_PREDICTOR, predictor));
}

static bool set_tags(TIFF *handle, const tiff_run *run, const tiff_encoding *encoding) {
    unsigned level_tag = encoding->codec->level_tag;
    return tiff_set_shape(handle, run->count * run->height, run->width, run->samples, run->type) &&
           TIFFSetField(handle, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) &&
           TIFFSetField(handle, TIFFTAG_ROWSPERSTRIP, (uint32_t)run->height) &&
           tiff_set_compression(handle, encoding, run->type) &&
           (!level_tag || TIFFSetField(handle, level_tag, (int)encoding->level));
}

bool tiff_compress(tiff_run *run, const tiff_encoding *encoding, GError **error) {
    size_t bytes = run->height * run->width * run->samples * clf_type_size(run->type);
    size_t room = sizeof(TIFFHeaderClassic) + run->count * tiff_encoded_bound(encoding, bytes);
    run->bounds = g_new(size_t, run->count + 1);
    if (!(run->packed = try_allocate(room, error)))
        return false;
    tiff_file file;
    bool ok = tiff_open_memory(&file, run->packed, room) && set_tags(file.handle, run, encoding);
    run->bounds[0] = file.bytes;
    for (uint32_t i = 0; ok && i < run->count; i++) {
        ok = TIFFWriteEncodedStrip(file.handle, i, run->pixels + i * bytes, (tmsize_t)bytes) >= 0;
        run->bounds[i + 1] = file.bytes;
    }
    if (!ok)
        set_failure(error, STATUS_FAILED, "libtiff cannot compress it (%s)",
                    file.message ? file.message : "it gives no reason");
    if (file.handle) /* Closing then writes no directory. */
        TIFFSetMode(file.handle, O_RDONLY);
    tiff_close(&file);
    return ok;
}
