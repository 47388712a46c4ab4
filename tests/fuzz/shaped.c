/* tifffile's descriptions: one that is accepted can be rewritten, and then means the same stack. */
#include "described.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size > SETTING_BYTES && data[SETTING_BYTES] == '{')
        check_round_trip(data, size);
    return 0;
}
