/* Every operation is a task: a number of steps, and pure functions that say what a device needs in
 * order to run some of them. The engine knows nothing else about it. */
#ifndef CLF_RUNTIME_TASK_H
#define CLF_RUNTIME_TASK_H

#include "base/merge.h"
#include "device/program.h"
#include "plan/grid.h"
#include "plan/region.h"
#include "plan/tiling.h"
#include "runtime/data/array.h"
#include "runtime/tuning/config.h"

#define CLF_MAX_OPERANDS (CLF_MAX_BUFFERS - 8)
#define CLF_MAX_PASSES CLF_MAX_GRIDS
#define CLF_MAX_ARGUMENTS 256

/* So many of the first operands can be worked on a panel at a time, and so many in one pass. */
#define CLF_MAX_PANELED 32
#define CLF_MAX_PANELS 4

/* A tile's buffers are numbered: one for each operand, the task's constants, the partial that goes
 * to the job's accumulator, and then scratch. */
#define CLF_CONSTANTS CLF_MAX_OPERANDS
#define CLF_PARTIAL (CLF_CONSTANTS + 1)
#define CLF_SCRATCH (CLF_PARTIAL + 1)

#define CLF_EXTRA_BUFFERS (CLF_MAX_BUFFERS - CLF_CONSTANTS)

/* What a tile does with its region. A region that it writes shares no byte with another tile's,
 * unless it is merged.
 *
 * For a user's kernel a seed's region may be larger than the one that it seeds, which may even be
 * empty. The buffer then holds all of it. No tile writes the rest, and unless the update is in
 * place the operand must be `off_slab`. */
typedef enum {
    CLF_READ,
    CLF_SEED,   /* It is what the next operand starts as, and has no buffer of its own. */
    CLF_WRITE,  /* The tile writes all of it, and reads none. */
    CLF_ZEROED, /* It starts as zeros. */
    CLF_SEEDED, /* It starts as the operand before, which may be the same array. */
    CLF_MERGED, /* A copy starts as the identity, and is merged into the array at commit. */
} clf_access;

typedef struct {
    const char *name;
    clf_array array;
    clf_access access;
    bool untiled;     /* Only the task's copies, or its accumulator, use it. */
    bool whole;       /* Every tile reads the same one box of it, so a device is sent that once. */
    bool is_slight;   /* A tile has so little of it that its route does not decide the tile's. */
    bool isolated;    /* It is only read, but the kernel may change its buffer. */
    bool off_slab;    /* It must not be used in a slab. */
    bool is_alias;    /* It may share its memory with another operand. */
    bool is_mirrored; /* Its host memory has what the slab has, once a tile has run. */
    bool accumulated; /* The accumulator writes it, on the host. */
    bool written_later; /* This round only reads it, and a later round of the job writes it. */

    clf_merge merge; /* For CLF_MERGED. Regions are whole elements of it. */

    /* The bytes of the array that the task may touch, or NULL for all. It lives as long as the
     * task. */
    const clf_region *touched;

    /* For a user's kernel, which indexes from the start of the array and not of the region. That
     * start must be aligned so and, if `not_rebased`, be the start of the buffer too. Otherwise 0.
     * The boxes of its region lie in every buffer as they do in the array, gaps and all. */
    size_t alignment;
    bool not_rebased;
    /* The kernel is not told where in its buffer the array starts. Unless it is `off_slab`, its
     * regions must start where its storage does. */
    bool unshifted;

    bool forgives_overruns; /* What such a kernel writes in its pads is dropped, and is no error. */

    bool is_update; /* It is in place, though it has been narrowed to less than its seed. */
} clf_operand;

/* Bytes that go from one operand to the same place in another, on the host. */
typedef struct {
    unsigned from, to; /* `from` may be CLF_ZEROS. */
    clf_range bytes;
    bool last; /* After every tile, and not before them. */
} clf_copy;

#define CLF_ZEROS CLF_MAX_OPERANDS

/* How a task runs on one device. */
typedef struct {
    clf_program_source program; /* The first. Its text lives as long as the task. */
    clf_cost buffers[CLF_MAX_BUFFERS];
    size_t max_steps;    /* In one tile. */
    size_t multiple;     /* If not 0, tiles run best at multiples of this. */
    size_t enough_steps; /* If not 0, so many keep the whole device busy. */
    size_t least_steps;  /* A thinner tile would mostly copy what every tile needs. */
    bool is_heavy;       /* A tile's passes take about as long as its transfers, or longer. */
} clf_variant;

typedef enum {
    CLF_ARGUMENT_VALUE,  /* `size` bytes of `value`, or of local memory if that is NULL. */
    CLF_ARGUMENT_FRAME,  /* `size` bytes of the pass's frame. */
    CLF_ARGUMENT_BUFFER, /* A pointer. It is NULL if the region is empty, unless a user's kernel
                            shifts it. */
    CLF_ARGUMENT_STARTS, /* A long4: the element of the buffer at which each box starts. */
    CLF_ARGUMENT_SHIFT,  /* A long: the bytes from the buffer's start to the kernel's index 0. */
    CLF_ARGUMENT_PANEL,  /* `size` bytes of a long4: the element of the buffer at which the pass's
                          * panel starts, and the pitch of each of its levels. */
} clf_argument_kind;

typedef struct {
    clf_argument_kind kind;
    unsigned buffer;
    size_t size;
    const void *value;
    size_t offset; /* It is added to a shift. */
} clf_argument;

/* The part of one box of a region that a pass works on. */
typedef struct {
    clf_byte_box
        box; /* It has that box's pitches, if any. Its offset counts from that box's start. */
    bool loads, stores; /* If the buffer holds one panel: before the pass, and after it. */
    unsigned within;    /* The box's index in the region. */
} clf_panel;

/* What it points to lives as long as the task. */
typedef struct {
    const char *kernel; /* NULL if there is nothing to launch. */
    unsigned program;   /* Its index among the task's programs. */
    clf_grid grid;
    bool is_loose; /* Smaller work-groups will do, if the built kernel has no room for these. */
    const clf_argument *arguments;
    unsigned argument_count;
    char frame[256];
    unsigned first_panel; /* The operand that the first is of. Those of the next follow. */
    clf_panel panels[CLF_MAX_PANELS];
    bool awaits_stores; /* It or a later pass loads what earlier ones stored in other panels. */
    bool may_idle;      /* Its kernel does nothing if every argument is zeros. */
    bool prepares; /* It fills the scratch that tiles share, and is left out once that is done. */
} clf_pass;

/* A user's kernel may touch so many bytes before its index 0, and from index `size` on. They read
 * as zeros, unless it may write the operand: a write to them then fails the job. All tiles have the
 * same for an operand that is `whole`. */
typedef struct {
    size_t before, after, size;
} clf_overrun;

typedef struct {
    size_t indices[CLF_MAX_OPERANDS]; /* The byte that a user's kernel knows each region to start
                                         at. */

    /* If not 0, and the region has to be copied, its buffer has only so many bytes, and holds one
     * panel at a time. */
    size_t panel_bytes[CLF_MAX_PANELED];
    size_t scratch[CLF_MAX_BUFFERS - CLF_SCRATCH]; /* Bytes that live for the tile. */
    bool zeroes[CLF_MAX_BUFFERS - CLF_SCRATCH];    /* Which of that starts as zeros. */
    /* The first scratch buffer is one for all the job's tiles. Only for a CPU. */
    bool shares_scratch;
    size_t partial_bytes;
    bool zeroes_partial;
    /* If not 0, the partial is a list of entries of this size. The first starts with a u32 that
     * counts the others, and only those are downloaded. The task sets `needs_continuation`. */
    size_t partial_entry_bytes;
    clf_range steps;
    unsigned pass_count;
    clf_pass passes[CLF_MAX_PASSES]; /* Unless the task makes them one at a time. */

    /* The rest comes last, since only what the task can use is cleared. */
    clf_region regions[CLF_MAX_OPERANDS];   /* Bytes of each operand. */
    clf_overrun overruns[CLF_MAX_OPERANDS]; /* Only for those with `alignment` and `off_slab`. */
} clf_tile_plan;

static inline size_t clf_plan_panel_bytes(const clf_tile_plan *plan, unsigned operand) {
    return operand < CLF_MAX_PANELED ? plan->panel_bytes[operand] : 0;
}

/* How a task runs as one tile on one device, which is worked out once. */
typedef struct clf_fitting {
    struct clf_fitting *next;
    unsigned device;
    const cl_program *programs; /* NULL if it can't be an express job there. */
    clf_tiling tiling;
    double occupancy;   /* The part of the device's compute units that it has work-groups for. */
    uint64_t grid_hash; /* Of its one launch, or 0 if it has several. */
    clf_tile_plan plan; /* Set if there are programs. */
} clf_fitting;

/* A task may offer a general version, with other programs that give the same bits. Those take sizes
 * as data, so that they are slower, but far more often at hand. */
typedef struct {
    size_t task_bytes; /* Of the operation's struct, or 0 if there is no such version. */
    uint64_t family;
    void *constants;
    size_t constant_bytes;
    double taps; /* Its work, as clf_general_seconds takes it. */
} clf_general_offer;

struct clf_passes;

/* An operation allocates a struct that starts with this, and that free() can release. */
typedef struct clf_task {
    atomic_uint references;
    size_t steps, grain; /* Tiles start at multiples of the grain. */
    unsigned axis;       /* What steps run along, where the same operation may choose another. */
    size_t period;       /* If not 0, a tile lies within one period or is whole periods. */
    unsigned operand_count, copy_count;
    clf_operand operands[CLF_MAX_OPERANDS];
    clf_copy copies[CLF_MAX_OPERANDS];
    void *constants; /* Bytes that every tile gets. */
    size_t constant_bytes;

    /* Hashes. Tasks of one family mostly share their programs. Those of one kind should also take
     * times in proportion to their `work`. */
    uint64_t family, kind;
    double work;

    /* Returns NULL, or else a static phrase that says why the device can't run the task. */
    const char *(*variant)(const struct clf_task *task, const clf_traits *device,
                           clf_variant *variant);

    /* Fills in a plan that starts as zeros. More steps never touch less of an operand. */
    void (*plan)(const struct clf_task *task, const clf_traits *device, clf_range steps,
                 clf_tile_plan *plan);

    /* Programs 1 to `more_programs`, if the variant's is not the only one. */
    unsigned more_programs;
    void (*program)(const struct clf_task *task, const clf_traits *device, unsigned index,
                    clf_program_source *source);

    /* If it is set, this fills in each pass, from zeros, so that there can be any number. */
    void (*pass)(const struct clf_task *task, const clf_traits *device, const clf_tile_plan *plan,
                 unsigned index, clf_pass *pass);

    /* If it is set, this enqueues each pass, in place of a launch with the pass's arguments. */
    bool (*enqueue)(const struct clf_passes *passes, clf_lane *lane, clf_error **error);

    /* If it is set, the task only moves bytes, and so runs where they are: as tiles on a card that
     * keeps them, or else by this call. It always runs by this call if it has no steps. */
    void (*run_on_host)(const struct clf_task *task);

    /* A device that shares the host's memory updates an array where it is, with no copy. A tile
     * that fails there can't run again. */
    bool overwrites;

    /* If it is set, only devices with this one's driver and name may run the task. */
    const clf_device *like;

    /* If its tiles have partials, this makes each job's accumulator. If that can give a
     * continuation after a single tile, `needs_continuation` must be set, since an express job has
     * only one round. */
    struct clf_accumulator *(*new_accumulator)(const struct clf_task *task, clf_error **error);
    bool needs_continuation;

    bool may_overrun; /* Sealing sets this if its plans can have overruns. */

    const char *joint_refusal; /* Why processes can't share it, or NULL if they can. */

    /* Sealing makes the general version: a copy of the operation's struct, in which the task's
     * functions find `specialized` set. The two share their references, and all that they own. */
    clf_general_offer offer;
    struct clf_task *general, *specialized;

    void (*clear)(struct clf_task *task); /* Or NULL. */

    /* These lists grow at their heads. */
    clf_config *configs;
    clf_fitting *_Atomic fittings;
    struct clf_built *_Atomic built;
} clf_task;

/* The tuning config must last until the task's `clear`. */
static inline void clf_task_add_config(clf_task *task, clf_config *config) {
    config->next = task->configs;
    task->configs = config;
}

/* Gives a task that has been filled in its first reference, sets its tuning configs, and checks its
 * operands. If they are wrong it releases the task, and returns NULL. */
clf_task *clf_task_seal(clf_task *task, clf_fleet *fleet, clf_error **error);

clf_task *clf_task_retain(clf_task *task);
void clf_task_release(clf_task *task);

static inline bool clf_task_allows(const clf_task *task, const clf_device *device) {
    return !task->like || clf_keys_equal(task->like->driver_key, device->driver_key);
}

/* Sets the task's variant for the device, or reports why it has none. */
bool clf_task_variant(const clf_task *task, const clf_device *device, clf_variant *variant,
                      clf_error **error);

/* Readies a plan for the task's `plan` to fill in. */
void clf_task_clear_plan(const clf_task *task, clf_range steps, clf_tile_plan *plan);

/* The task's plan, with its regions in bytes of each operand's storage. */
void clf_task_plan(const clf_task *task, const clf_traits *device, clf_range steps,
                   clf_tile_plan *plan);

/* A pass of the plan. `room` holds it, if the plan does not. */
const clf_pass *clf_task_pass(const clf_task *task, const clf_traits *device,
                              const clf_tile_plan *plan, unsigned index, clf_pass *room);

bool clf_seed_is_in_place(const clf_operand *seed, const clf_operand *own);

/* Whether the operand is seeded from itself. */
static inline bool clf_task_in_place(const clf_task *task, unsigned operand) {
    return operand && operand < task->operand_count &&
           task->operands[operand - 1].access == CLF_SEED &&
           clf_seed_is_in_place(&task->operands[operand - 1], &task->operands[operand]);
}

/* Whether the device updates the operand in its host memory, if it is not in a slab. */
static inline bool clf_task_overwrites(const clf_task *task, unsigned operand,
                                       const clf_device *device) {
    return task->overwrites && device->traits.shares_memory && clf_task_in_place(task, operand);
}

/* The operand whose region the buffer of `operand` holds: its seed, or else itself. */
static inline unsigned clf_task_held(const clf_task *task, unsigned operand) {
    return operand - (task->operands[operand].access == CLF_SEEDED);
}

/* NULL unless the operand's buffer needs pads. */
static inline const clf_overrun *clf_task_overrun(const clf_task *task, const clf_tile_plan *plan,
                                                  unsigned operand) {
    const clf_overrun *overrun = &plan->overruns[operand];
    return task->may_overrun && (overrun->before || overrun->after) ? overrun : NULL;
}

bool clf_task_may_use_slab(const clf_task *task, unsigned index);

/* The bytes that tiles touch, leaving out if `off_slabs` those that could stay in a slab. */
double clf_task_bytes(const clf_task *task, bool off_slabs);

/* A tile lists its buffers with no gap after the last operand. These give the length of the list,
 * and a buffer's place in it. */
static inline unsigned clf_task_buffer_count(const clf_task *task) {
    return task->operand_count + CLF_EXTRA_BUFFERS;
}

static inline unsigned clf_task_place(const clf_task *task, unsigned buffer) {
    return buffer < CLF_CONSTANTS ? buffer : task->operand_count + buffer - CLF_CONSTANTS;
}

static inline bool clf_operand_written(const clf_operand *operand) {
    return operand->access >= CLF_WRITE;
}

/* Whether this round of a job writes it, or a later one does. */
static inline bool clf_operand_is_output(const clf_operand *operand) {
    return clf_operand_written(operand) || operand->written_later;
}

/* Whether the host must have its bytes, where no slab does. A private copy is merged with them. */
static inline bool clf_operand_needs_fetching(const clf_operand *operand) {
    return !clf_operand_written(operand) || operand->access == CLF_MERGED;
}

/* The bytes of its storage that the task may touch. */
static inline clf_region clf_operand_region(const clf_operand *operand) {
    if (!operand->touched)
        return clf_region_of(operand->array.bytes);
    clf_region region = *operand->touched;
    clf_region_move(&region, operand->array.bytes.begin);
    return region;
}

static inline size_t clf_operand_bytes(const clf_operand *operand) {
    return operand->touched ? clf_region_size(operand->touched)
                            : clf_range_size(operand->array.bytes);
}

/* It lives as long as the task. */
static inline clf_use clf_operand_use(const clf_operand *operand) {
    const clf_storage *storage = operand->array.storage;
    clf_range bytes = operand->array.bytes;
    if (operand->touched) {
        clf_range hull = clf_region_hull(operand->touched);
        bytes = (clf_range){bytes.begin + hull.begin, bytes.begin + hull.end};
    }
    clf_use use = clf_storage_use(storage, bytes, clf_operand_is_output(operand));
    use.on_device = storage->slabs != NULL;
    use.region = clf_storage_is_stream(storage) ? NULL : operand->touched;
    return use;
}

/* The bytes before a region that starts at `index`, in a buffer that is aligned to `alignment`. */
static inline size_t clf_operand_lead(const clf_operand *operand, size_t index, size_t alignment) {
    if (!operand->alignment)
        return 0;
    return operand->not_rebased || operand->unshifted ? index : index % alignment;
}

#endif
