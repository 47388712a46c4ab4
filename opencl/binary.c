#include "binary.h"

#include "base/cache.h"
#include "base/sizes.h"

#include <string.h>

#define FAMILY "clfleet binary "
#define FORMAT FAMILY "1\n"
#define FORMAT_BYTES (sizeof FORMAT - 1)
#define HEADER_BYTES (FORMAT_BYTES + sizeof(uint64_t))

size_t icd_binary_write(icd_recipe recipe, unsigned char *to) {
    size_t options = strlen(recipe.options) + 1, source = strlen(recipe.source) + 1;
    if (to) {
        memcpy(mempcpy(to + HEADER_BYTES, recipe.options, options), recipe.source, source);
        uint64_t hash = clf_hash(0, to + HEADER_BYTES, options + source);
        memcpy(mempcpy(to, FORMAT, FORMAT_BYTES), &hash, sizeof hash);
    }
    return HEADER_BYTES + options + source;
}

bool icd_binary_is_ours(const unsigned char *binary, size_t size) {
    return memcmp(binary, FAMILY, clf_min(size, strlen(FAMILY))) == 0;
}

bool icd_binary_read(const unsigned char *binary, size_t size, icd_recipe *recipe) {
    if (size < HEADER_BYTES + 2 || memcmp(binary, FORMAT, FORMAT_BYTES) != 0 || binary[size - 1])
        return false;
    uint64_t hash = clf_hash(0, binary + HEADER_BYTES, size - HEADER_BYTES);
    recipe->options = (const char *)binary + HEADER_BYTES;
    recipe->source = strchr(recipe->options, 0) + 1;
    return memcmp(binary + FORMAT_BYTES, &hash, sizeof hash) == 0 &&
           recipe->source < (const char *)binary + size;
}
