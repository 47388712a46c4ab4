#include "files/replace.h"

#include "files/metadata.h"

static bool refuse(const char *path, const char *loss, GError **error) {
    return FAIL(error, "cannot replace '%s', as that would lose %s; give the output another name",
                path, loss);
}

static bool is_in_set(const image_reader *input, const char *path) {
    GHashTableIter files;
    void *other;
    g_hash_table_iter_init(&files, input->other_files);
    while (g_hash_table_iter_next(&files, &other, NULL))
        if (output_is_same(other, path))
            return true;
    return false;
}

bool check_replacement(const image_reader *input, const char *path, image_layout *layout,
                       GError **error) {
    if (is_in_set(input, path))
        return refuse(path, "part of the input's set of files", error);
    if (!output_is_same(input->path, path))
        return true;
    if (input->left_out->len) {
        g_autoptr(GString) list = g_string_new(input->left_out->pdata[0]);
        for (guint i = 1; i < input->left_out->len; i++)
            g_string_append_printf(list, "%s%s", i + 1 < input->left_out->len ? ", " : " and ",
                                   (const char *)input->left_out->pdata[i]);
        return refuse(path, list->str, error);
    }
    const writer_format *format = format_to_write(path)->writer;
    if (format && format != input->metadata->format && !metadata_is_empty(input->metadata))
        return refuse(path, "metadata, since its name is not that of its format", error);
    if (layout->metadata != input->metadata)
        image_inherit(layout, &input->layout);
    return true;
}
