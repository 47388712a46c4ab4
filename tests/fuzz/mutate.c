/* Runs a fuzz target on seeded mutations of the files that it is given, as a quick test that needs
 * no libFuzzer. */
#include "fuzz.h"
#include "testing.h"

#define ROUNDS 20000
#define MAX_BYTES 8192

static size_t mutate(uint64_t *seed, uint8_t *data, size_t size) {
    size_t at = pick(seed, 0, size - 1), from = pick(seed, 0, size - 1);
    size_t span = pick(seed, 1, 12), how = pick(seed, 0, 3);
    if (how == 0) {
        data[at] = (uint8_t)pick(seed, 0, 255);
    } else if (how == 1) {
        data[at] = data[from];
    } else if (how == 2 && at + span < size) {
        memmove(data + at, data + at + span, size - at - span);
        size -= span;
    } else if (from + span <= size && size + span <= MAX_BYTES) {
        memmove(data + at + span, data + at, size - at);
        memmove(data + at, data + from, span);
        size += span;
    }
    return size;
}

int main(int argc, char **argv) {
    uint64_t seed = 1;
    for (int i = 1; i < argc; i++) {
        uint8_t original[MAX_BYTES], data[MAX_BYTES];
        FILE *file = fopen(argv[i], "rb");
        REQUIRE(file);
        size_t original_size = fread(original, 1, sizeof original, file);
        fclose(file);
        REQUIRE(original_size);
        for (int round = 0; round < ROUNDS; round++) {
            size_t size = original_size;
            memcpy(data, original, size);
            for (int changes = round % 8; changes > 0; changes--)
                size = mutate(&seed, data, size);
            LLVMFuzzerTestOneInput(data, round % 5 == 4 ? pick(&seed, 0, size) : size);
        }
    }
    return argc < 2;
}
