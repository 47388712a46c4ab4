/* A product whose steps are rows or columns of C: what a tile needs, and its passes. */
#include "ops/matmul/passes.h"

#include <limits.h>

typedef struct {
    const clf_product *product;
    bool by_columns;
    clf_product_blocking blocks;
    clf_paneling panels;
} setup;

static setup setup_for(const clf_task *task, const clf_traits *device) {
    const clf_product_task *op = (const clf_product_task *)task;
    const clf_product *product = &op->product;
    setup own = {product, clf_product_goes_by_columns(product),
                 .blocks = clf_product_task_blocks(task, device)};
    own.panels = clf_product_panel(product, &own.blocks, device, op->allowances[device->index]);
    return own;
}

static clf_portion portion_of(const setup *own, clf_range steps, clf_range across,
                              clf_range terms) {
    return own->by_columns ? (clf_portion){across, steps, terms}
                           : (clf_portion){steps, across, terms};
}

static clf_portion tile_of(const setup *own, clf_range steps) {
    return portion_of(own, steps, (clf_range){0, clf_product_breadth(own->product)},
                      (clf_range){0, own->product->k});
}

/* The first pass's, which no other's is larger than. */
static clf_portion largest_pass(const setup *own, clf_range steps) {
    return portion_of(own, steps, (clf_range){0, own->panels.span},
                      (clf_range){0, clf_min(own->panels.depth, own->product->k)});
}

static void find_costs(const clf_task *task, const setup *own, clf_cost *costs) {
    clf_range step = {0, 1};
    clf_portion pass = largest_pass(own, step),
                held = own->panels.loads_panels ? pass : tile_of(own, step);
    unsigned kept = own->by_columns ? CLF_PRODUCT_A : CLF_PRODUCT_B;
    unsigned cut = own->by_columns ? CLF_PRODUCT_B : CLF_PRODUCT_A, c = task->operand_count - 1;
    costs[kept] = (clf_cost){.unused = clf_portion_bytes(own->product, kept, &held),
                             .shared = !own->panels.loads_panels};
    costs[cut].per_step = clf_portion_bytes(own->product, cut, &held);
    costs[c].per_step = clf_portion_bytes(own->product, c, &held);
    costs[CLF_SCRATCH + CLF_PRODUCT_SUMS].per_step =
        own->panels.runs * clf_portion_bytes(own->product, c, &pass);
    /* One step takes a whole strip. */
    size_t packed = clf_portion_packed(own->product, &own->blocks, &pass);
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
           CLF_PRODUCT_STAGES;
}

/* The steps that keep every compute unit busy. A CPU's cores end together only with two blocks. */
static size_t enough_steps(const setup *own, const clf_traits *device) {
    const clf_product_blocking *blocks = &own->blocks;
    size_t wanted = clf_max(blocks->per_unit, 2) * clf_max(device->compute_units, 1);
    size_t height = blocks->height;
    size_t width = blocks->packs ? clf_round_up(CLF_WIDE_BLOCK, blocks->width) : blocks->width;
    size_t across = clf_divide_up(own->panels.span, own->by_columns ? height : width);
    return clf_divide_up(wanted, across * clf_max(own->panels.runs, 1)) *
           (own->by_columns ? width : height);
}

/* The steps that one work-group makes together, or on a CPU one work-item's registers. */
static size_t step_multiple(const setup *own) {
    const clf_product_blocking *blocks = &own->blocks;
    if (blocks->shape != CLF_SHAPE_CPU)
        return own->by_columns ? blocks->width : blocks->height;
    /* A work-item's vectors are of columns of C, unless a thin product has them the other way. */
    return own->by_columns == (blocks->few_rows == blocks->long_vectors) ? blocks->columns
                                                                         : blocks->rows;
}

static const char *choose_variant(const clf_task *task, const clf_traits *device,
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
    variant->multiple = step_multiple(&own);
    variant->enough_steps = enough_steps(&own, device);
    /* With so many terms, the arithmetic takes longer than the transfers that it should hide. */
    variant->is_heavy = own.blocks.shape == CLF_SHAPE_GPU && product->k >= CLF_RUN &&
                        own.panels.span >= CLF_RUN && !own.panels.loads_panels;
    variant->least_steps = own.panels.least_steps;
    return NULL;
}

static void plan_tile(const clf_task *task, const clf_traits *device, clf_range steps,
                      clf_tile_plan *plan) {
    setup own = setup_for(task, device);
    clf_portion tile = tile_of(&own, steps), pass = largest_pass(&own, steps);
    for (unsigned i = 0; i < task->operand_count; i++) {
        clf_byte_box box = clf_portion_box(own.product, i, &tile);
        plan->regions[i] = (clf_region){box.run > 0, {box}};
        plan->panel_bytes[i] =
            own.panels.loads_panels ? clf_portion_bytes(own.product, i, &pass) : 0;
    }
    plan->scratch[CLF_PRODUCT_PACKED] = clf_portion_packed(own.product, &own.blocks, &pass);
    plan->scratch[CLF_PRODUCT_SUMS] =
        own.panels.runs * clf_portion_bytes(own.product, task->operand_count - 1, &pass);
    plan->shares_scratch = own.panels.packs_once;
    plan->pass_count = (unsigned)count_passes(&own);
}

static bool is_needed(const setup *own, clf_product_stage stage, clf_range terms) {
    if (!own->product->k)
        return stage == CLF_PRODUCT_FOLD;
    if (stage == CLF_PRODUCT_FOLD)
        return own->panels.runs && (terms.end % CLF_RUN == 0 || terms.end == own->product->k);
    return stage == CLF_PRODUCT_MULTIPLY || own->blocks.packs;
}

/* A panel is loaded for the first kernel that reads it, and C's is stored after its last run. */
static void place_panels(const clf_task *task, const setup *own, const clf_portion *tile,
                         const clf_portion *part, clf_product_stage stage, clf_pass *pass) {
    for (unsigned i = 0; i < task->operand_count; i++) {
        pass->panels[i].box = clf_portion_box(own->product, i, part);
        pass->panels[i].box.offset -= clf_portion_box(own->product, i, tile).offset;
    }
    unsigned c = task->operand_count - 1;
    bool repeats = count_depths(own) == 1 && (own->by_columns ? part->rows : part->columns).begin;
    bool writes =
        stage == (own->panels.runs || !own->product->k ? CLF_PRODUCT_FOLD : CLF_PRODUCT_MULTIPLY);
    pass->panels[CLF_PRODUCT_A].loads =
        stage == CLF_PRODUCT_MULTIPLY && !(repeats && !own->by_columns);
    pass->panels[CLF_PRODUCT_B].loads =
        stage == (own->blocks.packs ? CLF_PRODUCT_PACK : CLF_PRODUCT_MULTIPLY) &&
        !(repeats && own->by_columns);
    pass->panels[c].loads = writes && part->terms.begin < CLF_RUN && own->product->beta != 0;
    pass->panels[c].stores = writes && part->terms.end == own->product->k;
}

static clf_range nth(size_t index, size_t length, size_t end) {
    return (clf_range){index * length, clf_min((index + 1) * length, end)};
}

/* Passes go by span, depth and stage. */
static void make_pass(const clf_task *task, const clf_traits *device, const clf_tile_plan *plan,
                      unsigned index, clf_pass *pass) {
    setup own = setup_for(task, device);
    clf_product_stage stage = index % CLF_PRODUCT_STAGES;
    size_t depths = count_depths(&own), panel = index / CLF_PRODUCT_STAGES;
    clf_portion tile = tile_of(&own, plan->steps);
    clf_portion part = portion_of(
        &own, plan->steps, nth(panel / depths, own.panels.span, clf_product_breadth(own.product)),
        nth(panel % depths, own.panels.depth, own.product->k));
    if (!is_needed(&own, stage, part.terms))
        return;
    clf_product_make_pass((const clf_product_task *)task, &own.blocks, device, stage, &part,
                          own.panels.runs != 0, pass);
    place_panels(task, &own, &tile, &part, stage, pass);
}

void clf_product_cut_c(clf_task *task) {
    const clf_product *product = &((const clf_product_task *)task)->product;
    bool is_idle = !product->m || !product->n || (!product->k && product->beta == 1);
    task->steps = is_idle ? 0 : clf_product_steps(product);
    task->variant = choose_variant;
    task->plan = plan_tile;
    task->pass = make_pass;
}
