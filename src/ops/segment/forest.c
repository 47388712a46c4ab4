#include "ops/segment/forest.h"

size_t clf_forest_count_bytes(size_t chunks) {
    return (chunks + clf_divide_up(chunks, CLF_GROUP_CHUNKS) + 2) * sizeof(clf_u32);
}

clf_count_frame clf_forest_counts(size_t chunks, const clf_tile_plan *plan) {
    size_t bands = clf_range_size(plan->steps), groups = clf_divide_up(chunks, CLF_GROUP_CHUNKS);
    return (clf_count_frame){
        (int)chunks, (int)groups, {(int)(bands * chunks), (int)(bands * (chunks + groups))}};
}

static clf_pass *add_scan(clf_tile_plan *plan, const clf_traits *device, clf_scan_frame frame) {
    static const clf_argument arguments[] = {{CLF_ARGUMENT_BUFFER, .buffer = CLF_SCRATCH},
                                             {CLF_ARGUMENT_FRAME, .size = sizeof frame}};
    return clf_band_pass(plan, device, CLF_BAND_KERNEL("scan", arguments),
                         clf_divide_up((size_t)frame.count, (size_t)frame.run), &frame,
                         sizeof frame);
}

void clf_forest_scan(clf_tile_plan *plan, const clf_traits *device, clf_count_frame counts,
                     bool through_bands) {
    const int *levels = counts.levels, bands = (int)clf_range_size(plan->steps);
    add_scan(plan, device, (clf_scan_frame){counts.chunks, CLF_GROUP_CHUNKS, 0, levels[0]});
    add_scan(plan, device, (clf_scan_frame){counts.groups, counts.groups, levels[0], levels[1]});
    if (through_bands && bands > 0)
        add_scan(plan, device, (clf_scan_frame){bands, bands, levels[1], levels[1] + bands})
            ->grid.global[1] = 1;
}
