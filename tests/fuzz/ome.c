/* OME-XML: its images are found in the pages, or it is refused with a cause. Each image, and all of
 * them together, can be described for an output, which then reads back as the same whole stack. */
#include "described.h"
#include "files/ome_read.h"

/* A document, and what it finds if each of its files has the same pages. */
typedef struct {
    ome_document document;
    tiff_directory *directories;
    GArray *stacks;
} reading;

static void reading_clear(reading *r) {
    g_clear_pointer(&r->stacks, g_array_unref);
    g_free(r->directories);
    ome_document_clear(&r->document);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reading, reading_clear)

/* Every third file is missing. */
static bool read_text(reading *r, const described_file *file, GError **error) {
    if (!ome_parse(&r->document, file->text, file, error))
        return false;
    g_autoptr(GPtrArray) pages = g_ptr_array_new(), none = g_ptr_array_new();
    r->directories = g_new0(tiff_directory, file->pages);
    for (size_t i = 0; i < file->pages; i++) {
        r->directories[i].storage = (tiff_storage){.width = (guint32)file->width,
                                                   .height = (guint32)file->height,
                                                   .samples = (guint32)file->samples};
        g_ptr_array_add(pages, &r->directories[i]);
    }
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    for (size_t i = 0; i < r->document.files->len; i++)
        g_ptr_array_add(files, i % 3 == 2 ? none : pages);
    g_autoptr(GHashTable) placed = g_hash_table_new(NULL, NULL);
    r->stacks = ome_find_stacks(&r->document, files, placed, error);
    return r->stacks != NULL;
}

static void check_output(const described_file *output, const GPtrArray *chosen, size_t lost_depth) {
    g_auto(reading) again = {0};
    g_autoptr(GError) error = NULL;
    REQUIRE(description_is_ome(output->text) && read_text(&again, output, &error));
    size_t images = 0, planes = 0;
    for (size_t i = 0; i < again.stacks->len; i++) {
        const ome_stack *stack = &g_array_index(again.stacks, ome_stack, i);
        if (!stack->claimed)
            continue;
        REQUIRE(images < chosen->len && stack->pages->len == stack->claimed);
        const ome_stack *source = chosen->pdata[images++];
        for (size_t axis = 0; axis < OME_AXES; axis++) {
            size_t folded = lost_depth && source->image->order[axis] == 'Z' ? lost_depth : 1;
            REQUIRE(stack->kept[axis]->len * folded == source->kept[axis]->len);
        }
        for (size_t k = 0; k < stack->pages->len; k++)
            REQUIRE(stack->pages->pdata[k] == &again.directories[planes++]);
    }
    REQUIRE(planes == output->pages);
}

static void check_choice(const reading *r, const GPtrArray *chosen, described_file file,
                         const uint8_t *data) {
    file.pages = 0;
    for (size_t i = 0; i < chosen->len; i++)
        file.pages += ((const ome_stack *)chosen->pdata[i])->pages->len;
    bool is_level = data[3] & 4;
    file.width /= 1 + is_level;
    file.height /= 1 + is_level;
    g_autoptr(GError) error = NULL;
    stack_description *description = ome_describe(&r->document, chosen, &file, &error);
    REQUIRE(description || strstr(error->message, "z axis"));
    if (!description)
        return;
    image_layout layout = output_for(description, data);
    g_autofree char *written = description_write(&layout, &error);
    REQUIRE(written);
    described_file output = described_output(&layout, written);
    check_output(&output, chosen, layout.lost_depth);
    description_free(description);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < SETTING_BYTES)
        return 0;
    g_autofree char *stored = NULL;
    described_file file = described_from(data, size, &stored);
    g_free(ome_root_uuid(stored));
    if (!description_is_ome(stored))
        return 0;
    g_autofree char *text = xml_to_utf8(stored);
    file.text = text;
    g_auto(reading) r = {0};
    g_autoptr(GError) error = NULL;
    bool ok = read_text(&r, &file, &error);
    REQUIRE(ok == !error);
    g_autoptr(GPtrArray) all = g_ptr_array_new(), one = g_ptr_array_new();
    for (size_t i = 0; ok && i < r.stacks->len; i++) {
        ome_stack *stack = &g_array_index(r.stacks, ome_stack, i);
        REQUIRE(stack->pages->len <= stack->held && stack->held <= stack->claimed);
        REQUIRE(!stack->held == !stack->pages->len);
        if (!stack->held)
            continue;
        g_ptr_array_set_size(one, 0);
        g_ptr_array_add(one, stack);
        check_choice(&r, one, file, data);
        if (!all->len || ome_stacks_agree(&r.document, all->pdata[0], stack))
            g_ptr_array_add(all, stack);
    }
    if (all->len > 1)
        check_choice(&r, all, file, data);
    return 0;
}
