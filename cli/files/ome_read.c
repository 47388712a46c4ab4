#include "files/ome_read.h"

/* Runs may name the same pages over and over, so the number of pages is no bound on the work. */
#define MAX_PLANES ((size_t)4 * TIFF_MAX_PAGES)

typedef struct {
    size_t at[OME_AXES];
    tiff_directory *page;
} plane;

typedef struct {
    const ome_document *document;
    const GPtrArray *files;
    GHashTable *placed;
    size_t pages_named;
} placer;

static const ome_run *run_at(const placer *p, const ome_image *image, size_t index) {
    return &g_array_index(p->document->runs, ome_run, image->first_run + index);
}

/* A page of a run, if it is there and has the image's size. */
static tiff_directory *page_of(const placer *p, const ome_image *image, const ome_run *run,
                               size_t index) {
    const GPtrArray *pages = p->files->pdata[run->file];
    index += run->first_directory;
    tiff_directory *page = index < pages->len ? tiff_directory_at(pages, index) : NULL;
    return page && page->storage.width == image->width && page->storage.height == image->height
               ? page
               : NULL;
}

static size_t samples_of(const placer *p, const ome_image *image) {
    for (size_t i = 0; i < image->runs; i++) {
        const tiff_directory *page = page_of(p, image, run_at(p, image, i), 0);
        if (page)
            return MAX(page->storage.samples, 1);
    }
    return 1;
}

/* Steps to the next plane. Returns false after the last. */
static bool advance(size_t at[OME_AXES], const size_t sizes[OME_AXES]) {
    for (size_t axis = 0; axis < OME_AXES; axis++) {
        if (++at[axis] < sizes[axis])
            return true;
        at[axis] = 0;
    }
    return false;
}

static bool place_run(placer *p, ome_stack *stack, const ome_run *run, const size_t sizes[OME_AXES],
                      GArray *planes, GError **error) {
    const GPtrArray *pages = p->files->pdata[run->file];
    plane next;
    for (size_t axis = 0; axis < OME_AXES; axis++)
        if ((next.at[axis] = run->first[axis]) >= sizes[axis])
            return FAIL(error, "in its OME description, First%c is %zu, past the image's end",
                        stack->image->order[axis], next.at[axis]);
    for (size_t i = 0; !run->count || i < run->count; i++) {
        if (run->first_directory + i >= pages->len) {
            stack->absent_page = run->count ? run->first_directory + i + 1 : stack->absent_page;
            break;
        }
        if (++p->pages_named > MAX_PLANES)
            return FAIL(error, "its OME description has more than %zu planes", MAX_PLANES);
        if ((next.page = page_of(p, stack->image, run, i))) {
            g_array_append_val(planes, next);
            g_hash_table_add(p->placed, next.page);
        }
        if (!advance(next.at, sizes))
            break;
    }
    return true;
}

static int compare_planes(const void *a, const void *b) {
    int order = 0;
    for (size_t axis = OME_AXES; !order && axis-- > 0;)
        order = compare_sizes(&((const plane *)a)->at[axis], &((const plane *)b)->at[axis]);
    return order;
}

/* Sets `places` to those along an axis that have at least `least` planes. */
static void find_places(const GArray *planes, size_t axis, size_t least, GArray *places) {
    g_array_set_size(places, planes->len);
    size_t *all = (size_t *)(void *)places->data, found = 0;
    for (size_t i = 0; i < planes->len; i++)
        all[i] = g_array_index(planes, plane, i).at[axis];
    g_array_sort(places, compare_sizes);
    for (size_t start = 0, end = 0; start < planes->len; start = end) {
        while (end < planes->len && all[end] == all[start])
            end++;
        if (end - start >= least)
            all[found++] = all[start];
    }
    g_array_set_size(places, (guint)found);
}

static void keep_only(GArray *planes, size_t axis, GArray *places) {
    guint kept = 0;
    for (size_t i = 0; i < planes->len; i++)
        if (g_array_binary_search(places, &g_array_index(planes, plane, i).at[axis], compare_sizes,
                                  NULL))
            g_array_index(planes, plane, kept++) = g_array_index(planes, plane, i);
    g_array_set_size(planes, kept);
}

/* Drops the incomplete slices along one axis: time if it has a whole one, since an acquisition
 * goes by time, and else the slowest that has. With none, only a first slice is left to try again.
 */
static void drop_incomplete(const ome_stack *stack, size_t box, GArray *planes) {
    const size_t preferred[] = {ome_axis(stack->image, 'T'), 2, 1, 0};
    g_autoptr(GArray) whole = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t i = 0; i < G_N_ELEMENTS(preferred); i++) {
        find_places(planes, preferred[i], box / stack->kept[preferred[i]]->len, whole);
        if (whole->len) {
            keep_only(planes, preferred[i], whole);
            return;
        }
    }
    size_t axis = OME_AXES - 1;
    while (stack->kept[axis]->len == 1)
        axis--;
    g_array_set_size(stack->kept[axis], 1);
    keep_only(planes, axis, stack->kept[axis]);
}

/* Leaves planes that fill a box, and sets the stack's places to its sides. */
static void cut_to_box(const ome_stack *stack, GArray *planes) {
    for (;;) {
        size_t box = 1;
        for (size_t axis = 0; axis < OME_AXES; axis++) {
            find_places(planes, axis, 1, stack->kept[axis]);
            box = times(box, stack->kept[axis]->len);
        }
        if (box == planes->len)
            return;
        drop_incomplete(stack, box, planes);
    }
}

static bool find_stack(placer *p, ome_stack *stack, GError **error) {
    const ome_image *image = stack->image;
    size_t sizes[OME_AXES], samples = samples_of(p, image);
    stack->pages = g_ptr_array_new();
    stack->claimed = image->runs > 0;
    for (size_t axis = 0; axis < OME_AXES; axis++) {
        stack->kept[axis] = g_array_new(FALSE, FALSE, sizeof(size_t));
        sizes[axis] = ome_size(image, axis, samples);
        stack->claimed = times(stack->claimed, sizes[axis]);
    }
    g_autoptr(GArray) planes = g_array_new(FALSE, FALSE, sizeof(plane));
    for (size_t i = 0; i < image->runs; i++)
        if (!place_run(p, stack, run_at(p, image, i), sizes, planes, error))
            return false;
    g_array_sort(planes, compare_planes);
    for (size_t i = 1; i < planes->len; i++)
        if (!compare_planes(&g_array_index(planes, plane, i - 1), &g_array_index(planes, plane, i)))
            return FAIL(error, "its OME description puts one plane in two pages");
    stack->held = planes->len;
    cut_to_box(stack, planes);
    for (size_t i = 0; i < planes->len; i++)
        g_ptr_array_add(stack->pages, g_array_index(planes, plane, i).page);
    return true;
}

static void clear_stack(void *pointer) {
    ome_stack *stack = pointer;
    g_ptr_array_unref(stack->pages);
    for (size_t axis = 0; axis < OME_AXES; axis++)
        g_array_unref(stack->kept[axis]);
}

GArray *ome_find_stacks(const ome_document *document, const GPtrArray *files, GHashTable *placed,
                        GError **error) {
    placer p = {document, files, placed, 0};
    g_autoptr(GArray) stacks = g_array_new(FALSE, FALSE, sizeof(ome_stack));
    g_array_set_clear_func(stacks, clear_stack);
    for (size_t i = 0; i < document->images->len; i++) {
        g_array_append_vals(stacks, &(ome_stack){.image = ome_image_at(document, i)}, 1);
        if (!find_stack(&p, &g_array_index(stacks, ome_stack, i), error))
            return NULL;
    }
    return g_steal_pointer(&stacks);
}

typedef struct {
    size_t depth, interleave;
} z_axis;

static z_axis find_z(const ome_stack *stack, size_t modulo) {
    size_t z = ome_axis(stack->image, 'Z'), size = stack->kept[z]->len, interleave = 1;
    for (size_t axis = 0; axis < z; axis++)
        interleave *= stack->kept[axis]->len;
    modulo = modulo && size % modulo == 0 ? modulo : 1;
    return (z_axis){size / modulo, size > modulo ? interleave * modulo : 1};
}

bool ome_stacks_agree(const ome_document *document, const ome_stack *a, const ome_stack *b) {
    z_axis first = find_z(a, document->z_modulo), second = find_z(b, document->z_modulo);
    return first.depth == second.depth && first.interleave == second.interleave;
}

bool ome_stack_is_even(const ome_stack *stack, char letter) {
    const GArray *kept = stack->kept[ome_axis(stack->image, letter)];
    return g_array_index(kept, size_t, kept->len - 1) - g_array_index(kept, size_t, 0) < kept->len;
}

/* Whether the text is true of the chosen stacks as it stands. */
static bool is_all(const ome_document *document, const GPtrArray *chosen,
                   const described_file *file) {
    size_t images = 0;
    for (size_t i = 0; i < document->images->len; i++)
        images += ome_image_at(document, i)->runs > 0;
    for (size_t i = 0; i < chosen->len; i++) {
        const ome_stack *stack = chosen->pdata[i];
        if (stack->pages->len < stack->claimed || stack->image->width != file->width ||
            stack->image->height != file->height)
            return false;
    }
    return images == chosen->len;
}

stack_description *ome_describe(const ome_document *document, const GPtrArray *chosen,
                                const described_file *file, GError **error) {
    for (size_t i = 0; i < chosen->len; i++) {
        if (!ome_stack_is_even(chosen->pdata[i], 'Z')) {
            set_failure(error, STATUS_FAILED, "planes are missing from the middle of its z axis");
            return NULL;
        }
    }
    bool whole = is_all(document, chosen, file);
    g_autofree char *text =
        whole ? g_strdup(file->text) : ome_narrow(document, chosen, file, error);
    g_auto(ome_document) narrowed = {0};
    if (!text || (!whole && !ome_parse(&narrowed, text, file, error)))
        return NULL;
    /* One image alone may have lost another's folded axis. */
    z_axis z =
        find_z(chosen->pdata[0], whole || chosen->len > 1 ? document->z_modulo : narrowed.z_modulo);
    stack_description *description = g_new(stack_description, 1);
    *description = (stack_description){.file = *file,
                                       .text = g_steal_pointer(&text),
                                       .planes = file->pages,
                                       .depth = z.depth,
                                       .interleave = z.interleave,
                                       .planar = file->planar,
                                       .rewrite = ome_rewrite};
    description->file.text = NULL;
    return description;
}
