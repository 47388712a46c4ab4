/* A stage that is a formula: its blocking, its source and its constants. */
#include "base/type.h"
#include "ops/filter/builder.h"
#include "ops/filter/program.h"

#include "formula.cl.h"
#include "formula_head.cl.h"

#define CPU_PART_BYTES (CLF_MIB / 4)
#define GPU_GROUP 256
#define GPU_RUN 8

static clf_blocking block(const clf_stage *stage, const clf_traits *device,
                          const clf_choice *wanted, size_t rows) {
    (void)wanted;
    clf_blocking blocks = {.shape = device->shape,
                           .kernels = {"pointwise"},
                           .group = 1,
                           .components = 1,
                           .run = 1,
                           .divides_exactly = stage->needs.uses_driver,
                           .is_fixed = true};
    if (device->shape == CLF_SHAPE_CPU) {
        blocks.components = stage->needs.uses_driver || stage->needs.widest > 1 ? 16 : 32;
        blocks.strip_width = CPU_PART_BYTES / stage->needs.widest;
    } else {
        blocks.group = clf_min(GPU_GROUP, clf_max(device->max_group, 1));
        blocks.strip_width = blocks.group * GPU_RUN;
    }
    blocks.flat_parts = clf_divide_up(rows * clf_stage_row(stage), blocks.strip_width);
    return blocks;
}

static const clf_skeleton skeleton = {.block = block};

const clf_step_kind clf_formula_kind = {.name = "formula", .skeleton = &skeleton};

/* Appends the table that formula.cl describes, and returns its levels: at least two. `inner` is as
 * described there too. */
static unsigned write_table(const clf_array *source, const clf_array *output, int *inner,
                            FILE *out) {
    int64_t table[CLF_MAX_AXES + 1][2], stride = 1;
    unsigned levels = 0;
    for (unsigned back = 1; back <= output->axes; back++) {
        int64_t length = (int64_t)output->shape[output->axes - back];
        bool has_axis = back <= source->axes && source->shape[source->axes - back] != 1;
        if (length == 1)
            continue;
        if (!levels || has_axis != (table[levels - 1][1] != 0)) {
            table[levels][0] = 1;
            table[levels++][1] = has_axis ? stride : 0;
        }
        table[levels - 1][0] *= length;
        stride *= has_axis ? length : 1;
    }
    bool is_short = levels == 2 && (table[0][0] == 2 || table[0][0] == 4);
    *inner = is_short ? (int)table[0][0] : 0;
    for (; levels < 2; levels++) {
        table[levels][0] = 1;
        table[levels][1] = 0;
    }
    fwrite(table, sizeof *table, levels, out);
    return levels;
}

static void write_source(clf_stage_builder *b, const clf_stage *stage, const clf_formula *formula,
                         FILE *out) {
    uint64_t slots[CLF_MAX_NODES];
    clf_write_macro(out, "SHAPE_CPU", CLF_SHAPE_CPU);
    clf_write_type_macros(out, "OUT", stage->out);
    fprintf(out, "#undef NUMBERS\n#define NUMBERS global\n#define REAL float\n%s",
            formula_head_source);
    clf_formula_write(formula, slots, 0, out);
    size_t slot = stage->needs.constant_count;
    fwrite(slots, sizeof *slots, slot, b->weights.file);
    fputs("#define EACH_SOURCE(DO)", out);
    for (unsigned i = 0; i < stage->source_count; i++) {
        const clf_stage_value *value = &b->stages->values[stage->sources[i]];
        int inner = 0;
        size_t levels = value->outer ? write_table(&b->operands[value->buffer].array, b->shape,
                                                   &inner, b->weights.file)
                                     : 0;
        fprintf(out, " DO(%u, %s, %zu, %zu, %d)", i, clf_type_in_kernels(value->type), levels,
                levels ? slot : 0, inner);
        slot += 2 * levels;
    }
    fprintf(out, "\n%s", formula_source);
}

bool clf_add_formula(clf_stage_builder *b, const clf_formula *formula, const unsigned *sources) {
    clf_stage *stage = clf_append_stage(b, &clf_formula_kind, sources, formula->source_count);
    if (!stage)
        return false;
    stage->needs = clf_formula_measure(formula);
    stage->in = stage->out = b->stages->values[stage->target].type =
        clf_formula_type(formula, formula->count - 1);
    b->stages->needs_f64 |= stage->needs.has_f64;
    clf_text text;
    bool ok = clf_text_open(&text, b->error);
    if (ok)
        write_source(b, stage, formula, text.file);
    stage->text = clf_text_close(&text, ok, b->error);
    return stage->text != NULL;
}

bool clf_add_difference(clf_stage_builder *b, unsigned first, unsigned second, clf_type type) {
    const clf_expression_node nodes[] = {
        {CLF_NODE_INPUT, .type = b->stages->values[first].type},
        {CLF_NODE_INPUT, .type = b->stages->values[second].type},
        {CLF_NODE_CAST, type, 1, .arguments = {0}},
        {CLF_NODE_CAST, type, 1, .arguments = {1}},
        {CLF_NODE_FUNCTION, type, 2, {2, 3}, .function = CLF_FN_SUBTRACT},
    };
    return clf_add_formula(b, &(clf_formula){nodes, {0, 1, 2, 3, 4}, 2, 5},
                           (unsigned[]){first, second});
}
