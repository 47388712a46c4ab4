#include "ops/resample/blocks.h"

#include "ops/resample/needs.h"

#include <math.h>

/* The bytes that a block should keep within. On a GPU that leaves room for all its lanes. A CPU
 * works in the arrays themselves, but its patches should stay in its caches. */
#define GPU_BYTES (64 * CLF_MIB)
#define GPU_LANES 12
#define CPU_BYTES (256 * CLF_MIB)
#define PATCH_BYTES_A_CORE (2 * CLF_MIB)
#define LEAST_PATCH_BYTES (8 * CLF_MIB)

/* The host holds all of a stream's tile. */
#define STREAM_TILE_BYTES (16 * CLF_MIB)

/* A GPU's lanes need so many tiles, if those can have so many bytes of the output. */
#define GPU_TILES 24
#define LEAST_TILE_BYTES (2 * CLF_MIB)

/* A later axis is cut only if that needs so many times less of the source, since long rows are the
 * quickest to copy and to work on. */
#define CLEAR_GAIN 1.05

/* Starting a row costs as much as so many of its elements. */
#define ROW_ELEMENTS 32

static size_t bytes_of(double elements, size_t size) {
    return (size_t)fmin(elements * (double)size, 0x1p60);
}

static void measure(const clf_resample_geometry *geometry, const clf_block_request *request,
                    clf_resample_blocks *blocks) {
    double source = (double)geometry->channels, patch = source;
    for (unsigned a = 0; a < geometry->axes; a++) {
        clf_axis_needs most = clf_most_needs_along(geometry, blocks->shape, a);
        source *= a < CLF_CUT_AXES ? most.source.count : geometry->mapping.piece[a].count;
        patch *= a < CLF_CUT_AXES ? most.patch.count : geometry->mapping.patch[a].count;
    }
    blocks->src_bytes = bytes_of(source, request->src_size);
    blocks->dst_bytes =
        clf_stretched_elements(geometry, blocks->shape, geometry->dst_axes) * request->dst_size;
    blocks->patch_bytes = geometry->prefilter.reach ? bytes_of(patch, sizeof(double))
                          : geometry->mapping.border == CLF_BORDER_WRAP
                              ? bytes_of(patch, request->src_size)
                              : 0;
}

size_t clf_resample_block_bytes(const clf_resample_geometry *geometry,
                                const clf_resample_blocks *blocks) {
    return blocks->src_bytes + blocks->dst_bytes +
           blocks->patch_bytes * (geometry->prefilter.reach ? 2 : 1);
}

static clf_resample_blocks halved(const clf_resample_geometry *geometry,
                                  const clf_block_request *request, clf_resample_blocks blocks,
                                  unsigned axis) {
    blocks.shape[axis].count = (blocks.shape[axis].count + 1) / 2;
    measure(geometry, request, &blocks);
    return blocks;
}

/* What it reads for each byte that it makes, and more if its rows are short. */
static double waste_of(const clf_resample_geometry *geometry, const clf_resample_blocks *blocks) {
    size_t width = clf_stretched_elements(geometry, blocks->shape + geometry->dst_axes - 1, 1);
    return (double)clf_max(blocks->src_bytes, blocks->patch_bytes) / (double)blocks->dst_bytes *
           (1 + ROW_ELEMENTS / (double)width);
}

/* Halves the axis that wastes least. While a block needs all of the source that tells nothing, and
 * then the longest goes first. Returns false if no axis can be cut. */
static bool halve_best(const clf_resample_geometry *geometry, const clf_block_request *request,
                       clf_resample_blocks *blocks) {
    clf_resample_blocks best = *blocks;
    double least = INFINITY;
    for (unsigned a = 0; a < clf_cut_axes(geometry->dst_axes); a++) {
        if (blocks->shape[a].count == 1)
            continue;
        clf_resample_blocks half = halved(geometry, request, *blocks, a);
        double waste = waste_of(geometry, &half);
        if (half.src_bytes == blocks->src_bytes && half.patch_bytes == blocks->patch_bytes)
            waste = waste_of(geometry, blocks) * (2 + 1e9 / blocks->shape[a].count);
        if (waste * CLEAR_GAIN < least) {
            least = waste;
            best = half;
        }
    }
    *blocks = best;
    return !isinf(least);
}

/* The bytes of the whole rows that a stream's tile of such blocks has. */
static size_t streamed_bytes(const clf_resample_geometry *geometry,
                             const clf_block_request *request, const clf_resample_blocks *blocks) {
    const clf_mapping *mapping = &geometry->mapping;
    unsigned axis = request->step_axis, later = axis + 1;
    double made =
        (double)(request->dst_size * clf_stretched_elements(geometry, mapping->made + later,
                                                            geometry->dst_axes - later));
    double read =
        (double)(request->src_size *
                 clf_stretched_elements(geometry, mapping->piece + later, geometry->axes - later));
    return bytes_of(fmax(made, read * fabs(mapping->matrix[axis][axis])),
                    (size_t)blocks->shape[axis].count);
}

/* Whether tiles of such blocks would be too large for a stream, or too few for a GPU. */
static bool is_too_tall(const clf_resample_geometry *geometry, const clf_traits *device,
                        const clf_block_request *request, const clf_resample_blocks *blocks) {
    const clf_mapping *mapping = &geometry->mapping;
    unsigned axis = request->step_axis;
    size_t rows = (size_t)blocks->shape[axis].count;
    size_t steps = clf_stretched_elements(geometry, mapping->made, axis + 1) / geometry->channels;
    size_t all = clf_stretched_elements(geometry, mapping->made, geometry->dst_axes);
    size_t row_bytes = all / steps * request->dst_size;
    if (rows > 1 && request->is_streamed &&
        streamed_bytes(geometry, request, blocks) > STREAM_TILE_BYTES)
        return true;
    return rows > 1 && !device->shares_memory && rows * GPU_TILES > steps + GPU_TILES &&
           rows * row_bytes >= 2 * LEAST_TILE_BYTES;
}

/* What a block of one element takes, which is nearly all margin. */
static size_t least_bytes(const clf_resample_geometry *geometry, const clf_block_request *request,
                          clf_resample_blocks blocks) {
    for (unsigned a = 0; a < clf_cut_axes(geometry->dst_axes); a++)
        blocks.shape[a].count = 1;
    measure(geometry, request, &blocks);
    return clf_resample_block_bytes(geometry, &blocks);
}

/* If a tile's blocks together need nearly all of some slices of the source, this makes room for
 * those. They go in one piece, and before the tile has to have the device to itself. */
static void take_whole_slices(const clf_resample_geometry *geometry,
                              const clf_block_request *request, size_t most,
                              clf_resample_blocks *blocks) {
    const clf_mapping *mapping = &geometry->mapping;
    unsigned later = request->step_axis + 1;
    clf_stretch tile[CLF_MAX_AXES];
    double count = 1;
    for (unsigned a = 0; a < geometry->dst_axes; a++) {
        tile[a] = a < later ? blocks->shape[a] : mapping->made[a];
        count *= ceil((double)tile[a].count / blocks->shape[a].count);
    }
    size_t bytes = bytes_of(
        (double)clf_stretched_elements(geometry, mapping->piece + later, geometry->axes - later) *
            clf_most_needs_along(geometry, tile, request->step_axis).source.count,
        request->src_size);
    if (bytes <= most && (double)bytes <= CLEAR_GAIN * count * (double)blocks->src_bytes)
        blocks->src_bytes = clf_max(blocks->src_bytes, bytes);
}

clf_resample_blocks clf_resample_blocks_for(const clf_resample_geometry *geometry,
                                            const clf_traits *device,
                                            const clf_block_request *request) {
    clf_resample_blocks blocks = {0};
    for (unsigned a = 0; a < geometry->dst_axes; a++)
        blocks.shape[a].count = a < request->step_axis ? 1 : geometry->mapping.made[a].count;
    measure(geometry, request, &blocks);
    while (is_too_tall(geometry, device, request, &blocks))
        blocks = halved(geometry, request, blocks, request->step_axis);

    bool is_cpu = device->kind == CLF_DEVICE_CPU;
    size_t room = clf_min(request->room, device->max_buffer);
    size_t wanted = is_cpu ? CPU_BYTES : clf_min(GPU_BYTES, room / GPU_LANES);
    if (is_cpu && geometry->prefilter.reach)
        wanted = clf_max(PATCH_BYTES_A_CORE * device->compute_units, LEAST_PATCH_BYTES);
    /* Small blocks of a volume would be mostly margin, so they are taken only for want of room. */
    size_t least = least_bytes(geometry, request, blocks);
    wanted = clf_max(clf_min(clf_max(wanted, 4 * least), room), least + least / 4);
    for (clf_resample_blocks half = blocks; clf_resample_block_bytes(geometry, &blocks) > wanted;
         blocks = half) {
        size_t bytes = clf_resample_block_bytes(geometry, &blocks);
        if (!halve_best(geometry, request, &half) ||
            (bytes <= clf_min(room, CPU_BYTES) &&
             waste_of(geometry, &half) > 1.2 * waste_of(geometry, &blocks) &&
             half.patch_bytes < blocks.patch_bytes))
            break;
    }
    blocks.reads = (double)blocks.src_bytes;
    for (unsigned a = 0; a < geometry->dst_axes; a++)
        blocks.reads *= (double)geometry->mapping.made[a].count / blocks.shape[a].count;
    take_whole_slices(geometry, request,
                      clf_less(room / GPU_LANES, clf_resample_block_bytes(geometry, &blocks)),
                      &blocks);
    return blocks;
}
