#include "exec/records.h"

#include "../opencl/exec.h"
#include "report.h"

/* The sums for a device, a kernel or a reason. */
typedef struct {
    unsigned index; /* A device's. */
    char *text;
    guint64 counts[CLF_ENTRY_COUNTS];
    GTree *reasons; /* A kernel's. */
} total;

typedef struct {
    GTree *devices, *kernels;
    bool is_whole;
} totals;

static int compare_totals(const void *one, const void *other, void *user G_GNUC_UNUSED) {
    const total *a = one, *b = other;
    return a->index != b->index ? (a->index < b->index ? -1 : 1) : strcmp(a->text, b->text);
}

static void free_total(void *pointer) {
    total *sums = pointer;
    g_free(sums->text);
    g_tree_unref(sums->reasons);
    g_free(sums);
}

static GTree *new_tree(void) {
    return g_tree_new_full(compare_totals, NULL, free_total, NULL);
}

static total *add(GTree *tree, unsigned index, clf_record_entry *entry) {
    total *sums = g_tree_lookup(tree, &(total){.index = index, .text = entry->text});
    if (!sums) {
        sums = g_new(total, 1);
        *sums = (total){.index = index, .text = g_strdup(entry->text), .reasons = new_tree()};
        g_tree_insert(tree, sums, sums);
    }
    for (unsigned i = 0; i < CLF_ENTRY_COUNTS; i++)
        sums->counts[i] += entry->counts[i];
    return sums;
}

/* The process may still be running, or may have been killed at any point. Returns whether all of
 * its record was there. */
static bool add_record(totals *all, const char *path) {
    g_autofree char *data = NULL;
    gsize length = 0;
    if (!g_file_get_contents(path, &data, &length, NULL) || length < sizeof(clf_record_header))
        return false;
    const clf_record_header *header = (void *)data;
    g_autoptr(GHashTable) kernel_at = g_hash_table_new(NULL, NULL);
    size_t at = sizeof *header, end = MIN(header->size, length);
    while (at + sizeof(clf_record_entry) < end) {
        clf_record_entry *entry = (void *)(data + at);
        total *kernel = g_hash_table_lookup(kernel_at, data + MIN(entry->owner, end));
        if (entry->kind == CLF_ENTRY_DEVICE)
            add(all->devices, entry->owner, entry);
        else if (entry->kind == CLF_ENTRY_KERNEL)
            g_hash_table_insert(kernel_at, entry, add(all->kernels, 0, entry));
        else if (kernel)
            add(kernel->reasons, 0, entry);
        at += clf_record_entry_size(entry->text);
    }
    return at == header->size && !header->is_full;
}

#define EACH_NODE(node, tree)                                                                      \
    for (GTreeNode * (node) = g_tree_node_first(tree); node; (node) = g_tree_node_next(node))

static json_t *list_devices(GTree *devices) {
    json_t *list = json_array();
    EACH_NODE(node, devices) {
        const total *device = g_tree_node_key(node);
        double usage[USAGE_MEASURES];
        for (unsigned i = 0; i < USAGE_MEASURES; i++)
            usage[i] = (double)device->counts[i];
        usage[CLF_USAGE_BUSY_SECONDS] *= 1e-9;
        json_array_append_new(list, report_device(device->index, device->text, usage));
    }
    return list;
}

/* The reason that holds for most of the launches that were not split, or NULL if all were. */
static const char *explain(const total *kernel, bool has_one_device) {
    const guint64 *counts = kernel->counts;
    if (counts[CLF_COUNT_SPLIT] >= counts[CLF_COUNT_LAUNCHES])
        return NULL;
    guint64 most =
        counts[CLF_COUNT_SPLITTABLE] - MIN(counts[CLF_COUNT_SPLIT], counts[CLF_COUNT_SPLITTABLE]);
    const char *why = counts[CLF_COUNT_ENDED] < counts[CLF_COUNT_LAUNCHES] &&
                              most <= counts[CLF_COUNT_LAUNCHES] - counts[CLF_COUNT_ENDED]
                          ? "the program ended without waiting for it"
                      : has_one_device ? "it is safe to split, but fitted the one device whole"
                                       : "it is safe to split, but one device ended it soonest";
    EACH_NODE(node, kernel->reasons) {
        const total *reason = g_tree_node_key(node);
        if (reason->counts[CLF_COUNT_LAUNCHES] >= most) {
            most = reason->counts[CLF_COUNT_LAUNCHES];
            why = reason->text;
        }
    }
    return why;
}

static json_t *list_kernels(const totals *all) {
    json_t *list = json_array();
    EACH_NODE(node, all->kernels) {
        const total *kernel = g_tree_node_key(node);
        const guint64 *counts = kernel->counts;
        if (!counts[CLF_COUNT_LAUNCHES])
            continue;
        const char *why = explain(kernel, g_tree_nnodes(all->devices) == 1);
        json_array_append_new(list, json_pack("{s:o, s:I, s:I, s:I, s:o}", "name",
                                              json_text(kernel->text), "launches",
                                              (json_int_t)counts[CLF_COUNT_LAUNCHES], "split",
                                              (json_int_t)counts[CLF_COUNT_SPLIT], "splittable",
                                              (json_int_t)counts[CLF_COUNT_SPLITTABLE], "why",
                                              why ? json_text(why) : json_null()));
    }
    return list;
}

bool merge_records(output_file *file, const GPtrArray *paths, double seconds, GError **error) {
    totals all = {new_tree(), new_tree(), true};
    for (guint i = 0; i < paths->len; i++)
        all.is_whole &= add_record(&all, g_ptr_array_index(paths, i));
    if (!all.is_whole)
        print_line("warning: ", "the report lacks some kernels, for which a process had no room");
    bool ok = commit_report(file, seconds, list_devices(all.devices), "kernels", list_kernels(&all),
                            error);
    g_tree_unref(all.devices);
    g_tree_unref(all.kernels);
    return ok;
}
