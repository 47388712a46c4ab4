#include "measure/csv.h"

#include "files/no_data.h"
#include "numbers.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    const clf_table *table;
    clf_property which;
    unsigned axis;
    clf_type type;
} column;

/* `index` follows the name, unless it is negative. */
static void add_column(GArray *columns, const char *name, long index, column own) {
    printf("%s%s", columns->len ? "," : "", name);
    if (index >= 0)
        printf("-%ld", index);
    g_array_append_val(columns, own);
}

static GArray *print_heading(const object_tables *found) {
    static const struct {
        const char *name;
        clf_property which;
    } intensities[] = {{"intensity_mean", CLF_OBJECT_MEAN},
                       {"intensity_std", CLF_OBJECT_STD},
                       {"intensity_min", CLF_OBJECT_MIN},
                       {"intensity_max", CLF_OBJECT_MAX}};
    GArray *columns = g_array_new(FALSE, FALSE, sizeof(column));
    const clf_table *first = g_ptr_array_index(found->tables, 0);
    add_column(columns, "label", -1, (column){first, CLF_OBJECT_LABEL, 0, found->labels->type});
    add_column(columns, "area", -1, (column){first, CLF_OBJECT_AREA, 0, CLF_I64});
    for (unsigned i = 0; i < found->axes; i++)
        add_column(columns, "centroid", i, (column){first, CLF_OBJECT_CENTROID, i, CLF_F64});
    for (unsigned i = 0; i < 2 * found->axes; i++) {
        clf_property end = i < found->axes ? CLF_OBJECT_BOX_START : CLF_OBJECT_BOX_END;
        add_column(columns, "bbox", i, (column){first, end, i % found->axes, CLF_I64});
    }
    for (size_t i = 0; found->image && i < G_N_ELEMENTS(intensities); i++) {
        clf_property which = intensities[i].which;
        clf_type type = which & (CLF_OBJECT_MIN | CLF_OBJECT_MAX) ? found->image->type : CLF_F64;
        for (guint c = 0; c < found->tables->len; c++)
            add_column(columns, intensities[i].name, found->tables->len > 1 ? (long)c : -1,
                       (column){g_ptr_array_index(found->tables, c), which, 0, type});
    }
    putchar('\n');
    return columns;
}

/* It has room for an element of any type. */
typedef union {
    uint64_t u64;
    int64_t i64;
    double f64;
} cell;

static cell cell_at(const column *own, size_t row) {
    cell value = {0};
    clf_table_column(own->table, own->which, own->axis, row, 1, &value, NULL);
    return value;
}

static void print_cell(clf_type type, cell value) {
    if (is_float_type(type))
        fputs(real_text(element_get(&value, type, 0)).text, stdout);
    else if (type == CLF_U64)
        printf("%" PRIu64, value.u64);
    else
        printf("%" PRId64, type == CLF_I64 ? value.i64 : (int64_t)element_get(&value, type, 0));
}

bool print_objects(const object_tables *found, GError **error) {
    g_autoptr(GArray) list = print_heading(found);
    const column *columns = &g_array_index(list, column, 0);
    const image_layout *labels = found->labels;
    for (size_t row = 0; row < clf_table_rows(columns->table) && !ferror(stdout); row++) {
        cell label = cell_at(columns, row);
        if (has_missing(labels) && is_missing(&label, labels->type, 0, missing_values(labels)))
            continue;
        for (guint i = 0; i < list->len; i++) {
            print_cell(columns[i].type, cell_at(&columns[i], row));
            putchar(i + 1 < list->len ? ',' : '\n');
        }
    }
    return flush_output(error);
}
