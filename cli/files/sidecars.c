#include "files/sidecars.h"

void warn_of_sidecars(image_reader *input, const char *output, bool is_resized) {
    static const struct {
        const char *suffix;
        bool follows_extension, places_it, describes_pixels;
    } kinds[] = {
        {".tfw", false, true, false}, {".pgw", false, true, false}, {".jgw", false, true, false},
        {".wld", false, true, false}, {".prj", false, true, false}, {".aux.xml", true, true, true},
        {".msk", true, true, false},  {".ovr", true, false, true},
    };
    const bool replaces = output_is_same(input->path, output);
    const int length = (int)strlen(input->path), stem = length - (int)strlen(input->extension);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *path = g_strdup_printf(
            "%.*s%s", kinds[i].follows_extension ? length : stem, input->path, kinds[i].suffix);
        if ((replaces ? is_resized || kinds[i].describes_pixels : kinds[i].places_it) &&
            g_file_test(path, G_FILE_TEST_EXISTS))
            image_warn(input, "has '%s' beside it, which %s", path,
                       replaces ? "will still describe the old pixels" : "is not read or copied");
    }
}
