/* What a tile of a product needs, and its passes. */
#include "ops/matmul/frame.h"
#include "ops/matmul/task.h"

#include <limits.h>
#include <string.h>

/* The passes for each panel. */
enum {
    PACK,
    MULTIPLY,
    FOLD,
    KERNELS
};

/* On a CPU: the columns that repay a work-item for copying its band of A, and the work-items for
 * each core that let all end together. */
#define WIDE_BLOCK 256
#define ITEMS_A_CORE 8

typedef struct {
    const clf_product *product;
    bool by_columns;
    size_t size; /* Of an element. */
    clf_product_blocking blocks;
    clf_paneling panels;
} setup;

/* Some rows and columns of C, and some of their terms. */
typedef struct {
    clf_range rows, columns, terms;
} portion;

static setup setup_for(const clf_task *task, const clf_traits *device) {
    const clf_product_task *op = (const clf_product_task *)task;
    const clf_product *product = &op->product;
    setup own = {product, clf_product_goes_by_columns(product), clf_product_element(product),
                 .blocks =
                     clf_product_block(product, device, clf_config_choice(&op->config, device))};
    own.panels = clf_product_panel(product, &own.blocks, device, op->allowances[device->index]);
    return own;
}

static portion portion_of(const setup *own, clf_range steps, clf_range across, clf_range terms) {
    return own->by_columns ? (portion){across, steps, terms} : (portion){steps, across, terms};
}

static portion tile_of(const setup *own, clf_range steps) {
    return portion_of(own, steps, (clf_range){0, clf_product_breadth(own->product)},
                      (clf_range){0, own->product->k});
}

static const clf_matrix *matrix_of(const clf_product *product, unsigned operand) {
    return operand == CLF_PRODUCT_A   ? &product->a
           : operand == CLF_PRODUCT_B ? &product->b
                                      : &product->c;
}

/* The part of an operand, as it is stored, that a portion needs. */
static clf_byte_box box_of(const setup *own, unsigned operand, const portion *part) {
    const clf_matrix *matrix = matrix_of(own->product, operand);
    clf_range down = operand == CLF_PRODUCT_B ? part->terms : part->rows;
    clf_range across = operand == CLF_PRODUCT_A ? part->terms : part->columns;
    clf_range rows = matrix->is_transposed ? across : down;
    clf_range columns = matrix->is_transposed ? down : across;
    if (!clf_range_size(rows) || !clf_range_size(columns))
        return (clf_byte_box){0};
    return (clf_byte_box){(rows.begin * matrix->pitch + columns.begin) * own->size,
                          clf_range_size(columns) * own->size,
                          {{clf_range_size(rows), matrix->pitch * own->size}}};
}

static size_t bytes_of(const setup *own, unsigned operand, const portion *part) {
    clf_byte_box box = box_of(own, operand, part);
    return clf_box_size(&box);
}

/* The first pass's, which no other's is larger than. */
static portion largest_pass(const setup *own, clf_range steps) {
    return portion_of(own, steps, (clf_range){0, own->panels.span},
                      (clf_range){0, clf_min(own->panels.depth, own->product->k)});
}

static size_t packed_bytes(const setup *own, const portion *pass) {
    return own->blocks.shape != CLF_SHAPE_CPU
               ? 0
               : clf_round_up(clf_range_size(pass->columns), own->blocks.width) *
                     clf_range_size(pass->terms) * own->size;
}

static void find_costs(const clf_task *task, const setup *own, clf_cost *costs) {
    clf_range step = {0, 1};
    portion pass = largest_pass(own, step),
            held = own->panels.loads_panels ? pass : tile_of(own, step);
    unsigned kept = own->by_columns ? CLF_PRODUCT_A : CLF_PRODUCT_B;
    unsigned cut = own->by_columns ? CLF_PRODUCT_B : CLF_PRODUCT_A, c = task->operand_count - 1;
    costs[kept] =
        (clf_cost){.unused = bytes_of(own, kept, &held), .shared = !own->panels.loads_panels};
    costs[cut].per_step = bytes_of(own, cut, &held);
    costs[c].per_step = bytes_of(own, c, &held);
    costs[CLF_SCRATCH + CLF_PRODUCT_SUMS].per_step = own->panels.runs * bytes_of(own, c, &pass);
    /* One step takes a whole strip. */
    size_t packed = packed_bytes(own, &pass);
    costs[CLF_SCRATCH + CLF_PRODUCT_PACKED] =
        (clf_cost){.unused = packed,
                   .per_step = own->by_columns ? packed / own->blocks.width : 0,
                   .shared = own->panels.packs_once};
}

static size_t count_depths(const setup *own) {
    return clf_max(clf_divide_up(own->product->k, own->panels.depth), 1);
}

static size_t count_passes(const setup *own) {
    return clf_divide_up(clf_product_breadth(own->product), own->panels.span) * count_depths(own) *
           KERNELS;
}

/* The steps that give each compute unit two blocks. */
static size_t enough_steps(const setup *own, const clf_traits *device) {
    const clf_product_blocking *blocks = &own->blocks;
    size_t units = 2 * clf_max(device->compute_units, 1), height = blocks->height,
           width = blocks->width;
    if (blocks->shape == CLF_SHAPE_CPU)
        width = clf_round_up(WIDE_BLOCK, width);
    else if (blocks->shape == CLF_SHAPE_PLAIN)
        units *= blocks->group;
    size_t across = clf_divide_up(own->panels.span, own->by_columns ? height : width);
    return clf_divide_up(units, across * clf_max(own->panels.runs, 1)) *
           (own->by_columns ? width : height);
}

const char *clf_product_variant(const clf_task *task, const clf_traits *device,
                                clf_variant *variant) {
    const clf_product *product = &((const clf_product_task *)task)->product;
    if (product->c.array.type == CLF_F64 && !device->has_f64)
        return "has no f64";
    setup own = setup_for(task, device);
    if (count_passes(&own) > UINT_MAX)
        return "has too little memory for so large a product";
    clf_product_program(product, &own.blocks, device, &variant->program);
    find_costs(task, &own, variant->buffers);
    variant->max_steps = own.panels.most_steps;
    variant->multiple = own.by_columns                      ? own.blocks.width
                        : own.blocks.shape == CLF_SHAPE_CPU ? own.blocks.rows
                                                            : own.blocks.height;
    variant->enough_steps = enough_steps(&own, device);
    /* With so many terms, the arithmetic takes longer than the transfers that it should hide. */
    variant->is_heavy = own.blocks.shape == CLF_SHAPE_GPU && product->k >= CLF_RUN &&
                        own.panels.span >= CLF_RUN && !own.panels.loads_panels;
    variant->least_steps = own.panels.least_steps;
    return NULL;
}

void clf_product_plan(const clf_task *task, const clf_traits *device, clf_range steps,
                      clf_tile_plan *plan) {
    setup own = setup_for(task, device);
    portion tile = tile_of(&own, steps), pass = largest_pass(&own, steps);
    for (unsigned i = 0; i < task->operand_count; i++) {
        clf_byte_box box = box_of(&own, i, &tile);
        plan->regions[i] = (clf_region){box.run > 0, {box}};
        plan->panel_bytes[i] = own.panels.loads_panels ? bytes_of(&own, i, &pass) : 0;
    }
    plan->scratch[CLF_PRODUCT_PACKED] = packed_bytes(&own, &pass);
    plan->scratch[CLF_PRODUCT_SUMS] =
        own.panels.runs * bytes_of(&own, task->operand_count - 1, &pass);
    plan->shares_scratch = own.panels.packs_once;
    plan->pass_count = (unsigned)count_passes(&own);
}

/* Narrower blocks are made only until every core has several. */
static size_t cpu_block_columns(const setup *own, const clf_traits *device, size_t columns,
                                size_t bands) {
    size_t cores = clf_max(device->compute_units, 1),
           strips = clf_divide_up(columns, own->blocks.width);
    size_t least = clf_divide_up(cores, bands), most = clf_max(columns / WIDE_BLOCK, least);
    size_t across = cores == 1 ? 1 : clf_min(clf_divide_up(ITEMS_A_CORE * cores, bands), most);
    /* The cores should all have as many. */
    for (size_t tried = across; tried >= clf_max(across / 2, least); tried--)
        if (tried * bands % cores == 0)
            return clf_divide_up(strips, tried) * own->blocks.width;
    return clf_divide_up(strips, across) * own->blocks.width;
}

/* Fills in the blocks of a frame, and returns the number of work-items. */
static size_t lay_out(const setup *own, const clf_traits *device, unsigned kernel,
                      clf_product_frame *frame) {
    const clf_product_blocking *blocks = &own->blocks;
    size_t m = (size_t)frame->m, n = (size_t)frame->n, k = (size_t)frame->k;
    if (kernel == FOLD)
        return clf_divide_up(m * clf_divide_up(n, blocks->components),
                             CLF_FOLDS(blocks->components));
    size_t down = clf_divide_up(m, blocks->height), columns = blocks->width;
    size_t runs = frame->leaves ? clf_divide_up(k, CLF_RUN) : 1;
    if (kernel == PACK) {
        bool is_transposed = own->product->b.is_transposed;
        down = clf_divide_up(k, is_transposed ? CLF_RUN : CLF_PACKED_TERMS);
        columns *= is_transposed ? 1 : CLF_RUN / CLF_PACKED_TERMS / 2;
        runs = 1;
    } else if (blocks->shape == CLF_SHAPE_CPU) {
        columns = cpu_block_columns(own, device, n, down * runs);
    }
    frame->down = (int)down;
    frame->across = (int)clf_divide_up(n, columns);
    frame->columns = (int)columns;
    return down * (size_t)frame->across * runs *
           (blocks->shape == CLF_SHAPE_GPU ? blocks->group : 1);
}

static bool is_needed(const setup *own, unsigned kernel, clf_range terms) {
    if (!own->product->k)
        return kernel == FOLD;
    if (kernel == FOLD)
        return own->panels.runs && (terms.end % CLF_RUN == 0 || terms.end == own->product->k);
    return kernel == MULTIPLY || own->blocks.shape == CLF_SHAPE_CPU;
}

/* A panel is loaded for the first kernel that reads it, and C's is stored after its last run. */
static void place_panels(const clf_task *task, const setup *own, const portion *tile,
                         const portion *part, unsigned kernel, clf_pass *pass) {
    for (unsigned i = 0; i < task->operand_count; i++) {
        pass->panels[i].box = box_of(own, i, part);
        pass->panels[i].box.offset -= box_of(own, i, tile).offset;
    }
    unsigned c = task->operand_count - 1;
    bool repeats = count_depths(own) == 1 && (own->by_columns ? part->rows : part->columns).begin;
    bool writes = kernel == (own->panels.runs || !own->product->k ? FOLD : MULTIPLY);
    pass->panels[CLF_PRODUCT_A].loads = kernel == MULTIPLY && !(repeats && !own->by_columns);
    pass->panels[CLF_PRODUCT_B].loads =
        kernel == (own->blocks.shape == CLF_SHAPE_CPU ? PACK : MULTIPLY) &&
        !(repeats && own->by_columns);
    pass->panels[c].loads = writes && part->terms.begin < CLF_RUN && own->product->beta != 0;
    pass->panels[c].stores = writes && part->terms.end == own->product->k;
}

static clf_range nth(size_t index, size_t length, size_t end) {
    return (clf_range){index * length, clf_min((index + 1) * length, end)};
}

/* Passes go by span, depth and kernel. */
void clf_product_pass(const clf_task *task, const clf_traits *device, const clf_tile_plan *plan,
                      unsigned index, clf_pass *pass) {
    static const char *const kernels[] = {"pack", "multiply", "fold"};
    setup own = setup_for(task, device);
    unsigned kernel = index % KERNELS;
    size_t depths = count_depths(&own), panel = index / KERNELS;
    portion tile = tile_of(&own, plan->steps);
    portion part = portion_of(
        &own, plan->steps, nth(panel / depths, own.panels.span, clf_product_breadth(own.product)),
        nth(panel % depths, own.panels.depth, own.product->k));
    if (!is_needed(&own, kernel, part.terms))
        return;
    clf_product_frame frame = {.m = (int)clf_range_size(part.rows),
                               .n = (int)clf_range_size(part.columns),
                               .k = (int)clf_range_size(part.terms),
                               .is_first = part.terms.begin < CLF_RUN,
                               .leaves = own.panels.runs != 0,
                               .resumes = part.terms.begin % CLF_RUN != 0};
    size_t items = clf_round_up(lay_out(&own, device, kernel, &frame), own.blocks.group);
    *pass = (clf_pass){.kernel = kernels[kernel],
                       .grid = {1, {items}, {own.blocks.group}, {0}},
                       .arguments = ((const clf_product_task *)task)->arguments,
                       .argument_count = CLF_PRODUCT_ARGUMENTS,
                       .prepares = kernel == PACK};
    memcpy(pass->frame, &frame, sizeof frame);
    place_panels(task, &own, &tile, &part, kernel, pass);
}
