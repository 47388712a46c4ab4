#include "described.h"

static size_t digit(const uint8_t *data, size_t index) {
    return (uint8_t)(data[index] - '0');
}

described_file described_from(const uint8_t *data, size_t size, char **text) {
    *text = g_strndup((const char *)data + SETTING_BYTES, size - SETTING_BYTES);
    size_t pages = MAX(digit(data, 0) % 32, 1), samples = MAX(digit(data, 1) % 5, 1);
    return (described_file){.text = *text,
                            .pages = pages,
                            .repeats = 1 + digit(data, 2) / 2 % pages,
                            .height = 8,
                            .width = 9,
                            .samples = samples,
                            .planar = samples > 1 && digit(data, 2) % 2};
}

image_layout output_for(stack_description *description, const uint8_t *data) {
    const described_file *file = &description->file;
    REQUIRE(description->planes >= file->pages && description->depth && description->interleave);
    /* A number that is too large to count stays at SIZE_MAX, and no file holds that many planes. */
    REQUIRE(description->planes == SIZE_MAX ||
            description->planes % times(description->depth, description->interleave) == 0);
    /* --gray leaves one channel, and a palette makes three. */
    size_t job = digit(data, 3), changed = file->samples > 1 ? 1 : 3;
    image_layout layout = {.type = job / 2 % 2 ? CLF_F32 : CLF_U8,
                           .planes = description->planes,
                           .height = file->height,
                           .width = file->width,
                           .channels = job % 2 ? changed : file->samples,
                           .depth = description->depth,
                           .interleave = description->interleave,
                           .description = description,
                           .values = (value_change)(job / 4 % 3)};
    bool projects = job / 12 % 2 && layout.depth > 1 && layout.planes != SIZE_MAX;
    image_layout output = projects ? image_projected(&layout) : layout;
    output.width *= 1 + job / 24 % 2;
    image_note_reshaping(&output, &layout, projects);
    return output;
}

described_file described_output(const image_layout *layout, const char *text) {
    return (described_file){.text = text,
                            .pages = layout->planes,
                            .repeats = 1,
                            .height = layout->height,
                            .width = layout->width,
                            .samples = layout->channels,
                            .planar = description_is_planar(layout)};
}

void check_round_trip(const uint8_t *data, size_t size) {
    g_autofree char *text = NULL;
    described_file file = described_from(data, size, &text);
    g_autoptr(GError) error = NULL;
    stack_description *description = description_read(&file, &error);
    REQUIRE(!description || !error);
    if (!description)
        return;
    image_layout layout = output_for(description, data);
    if (layout.planes <= UINT32_MAX) {
        g_autofree char *written = description_write(&layout, &error);
        REQUIRE(written);
        described_file output = described_output(&layout, written);
        stack_description *again = description_read(&output, &error);
        REQUIRE(again && again->planes == layout.planes);
        /* An axis with no meaning may stand for z: the one that joined arrays gain, or one that a
         * projection leaves. */
        REQUIRE(again->depth == layout.depth || file.repeats > 1 ||
                (layout.lost_depth && !description_is_imagej(written)));
        REQUIRE(again->interleave == layout.interleave || layout.depth == 1);
        description_free(again);
    }
    description_free(description);
}
