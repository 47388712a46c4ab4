/* What the tasks whose steps are bands have in common. */
#ifndef CLF_OPS_SEGMENT_BANDS_H
#define CLF_OPS_SEGMENT_BANDS_H

#include "ops/segment/band.h"
#include "runtime/task.h"

#include <stdio.h>

/* A part of a row starts at a multiple of so many elements. */
#define CLF_BAND_ROW_UNIT 64

/* A band has about so many elements, or more if its faces would be too large a share of those. */
#define CLF_BAND_ELEMENTS (4 * CLF_MIB)

/* Such a task starts with this. */
typedef struct {
    clf_task task;
    clf_bands bands;
} clf_band_task;

typedef struct {
    unsigned axes;      /* The array's last so many make a volume: 1 to 3. */
    size_t bytes;       /* Of a device's memory, at most, for each element. */
    size_t row_unit;    /* Rows cost as if they were a multiple of so many elements. */
    size_t face;        /* The elements that a band has on each side against another. */
    int last_axis;      /* No later axis may be cut. */
    size_t elements;    /* That would suit a band, or 0 for the usual number. */
    bool may_be_whole;  /* An array that lies on one card may be one band, however large. */
    size_t most_places; /* If not 0, a band has at most so many along that axis. */
} clf_band_request;

/* The bytes that a tile can count on in every device. One that is far smaller than the others is
 * left out, since tiny bands would slow them all. */
size_t clf_band_room(const clf_fleet *fleet);

/* Takes bands that suit all of the fleet's devices. Results must not depend on the choice. */
clf_bands clf_bands_choose(const clf_array *array, const clf_band_request *request);

size_t clf_bands_count(const clf_bands *bands);

/* The elements in one place along `axis`. */
size_t clf_bands_pitch(const clf_bands *bands, int axis);

/* The elements of the first band, than which none is larger. */
size_t clf_bands_largest(const clf_bands *bands);

clf_range clf_bands_elements(const clf_bands *bands, clf_range steps);

/* Sets all that follows from the bands. `facts` tell its programs from others of that name. */
void clf_band_task_init(clf_band_task *op, const clf_bands *bands, const char *name,
                        const size_t *facts, size_t fact_count);

unsigned clf_band_task_add(clf_band_task *op, clf_operand operand);

/* Whether some device can run one step of the task, with one more buffer of `more` bytes. */
bool clf_band_task_fits(const clf_band_task *op, size_t more);

/* For the first round of a job whose later one writes the array. */
static inline clf_operand clf_later_output(const char *name, const clf_array *array) {
    return (clf_operand){name, *array, CLF_WRITE, .untiled = true, .off_slab = true};
}

/* What the host has made for the second round. */
static inline clf_operand clf_table_operand(const clf_array *table) {
    return (clf_operand){"table", *table, CLF_READ, .is_slight = true};
}

/* These two serve the first `count` operands, of which each has the image's shape. The first also
 * starts the build options, and returns NULL or why the device can't run the task. */
const char *clf_band_task_variant(const clf_band_task *op, unsigned count, const clf_traits *device,
                                  clf_variant *variant);
void clf_band_task_plan(const clf_band_task *op, unsigned count, clf_tile_plan *plan);

__attribute__((format(printf, 2, 3))) void clf_add_options(clf_variant *variant, const char *format,
                                                           ...);

/* Devices may flush a denormal, so kernels take elements as bits. This defines `name` as the
 * unsigned type of that size, `name`_BITS as the bits that tell an element from 0, and `name`_KIND
 * as in key.cl. */
void clf_add_bits_option(clf_variant *variant, const char *name, clf_type type);

clf_band_frame clf_band_task_frame(const clf_band_task *op, const clf_tile_plan *plan);

/* Sets two arguments: the operand's buffer, and the element at which its region starts. */
clf_argument *clf_operand_arguments(clf_argument *next, unsigned operand);

typedef struct {
    const char *name;
    const clf_argument *arguments;
    unsigned argument_count;
} clf_band_kernel;

#define CLF_BAND_KERNEL(name, arguments) ((clf_band_kernel){name, arguments, CLF_COUNT(arguments)})

/* Appends a pass with so many work-items for each band. */
clf_pass *clf_band_pass(clf_tile_plan *plan, const clf_traits *device, clf_band_kernel kernel,
                        size_t items, const void *frame, size_t frame_bytes);

/* A table, which is a task's last operand, has some entries for each band. */
typedef struct {
    size_t *starts; /* Where each band's are, and where the last one's end. */
    size_t most;    /* That one band has. */
} clf_table_starts;

clf_table_starts clf_table_starts_of(size_t *starts, size_t bands);
void clf_table_variant(const clf_task *task, const clf_table_starts *table, clf_variant *variant);
void clf_table_plan(const clf_task *task, const clf_table_starts *table, clf_tile_plan *plan);

/* As in patch.cl. */
typedef struct {
    size_t width, height, slots;
} clf_patch;

size_t clf_bands_patches(const clf_bands *bands, clf_patch patch);
void clf_add_patch_options(clf_variant *variant, clf_patch patch);

/* Makes the partial a list with room for `most` entries, and appends the pass that starts it with
 * `count` of them. */
void clf_begin_list(clf_tile_plan *plan, const clf_traits *device, size_t entry_bytes, size_t most,
                    size_t count);

/* Fails unless `axes` is 1 to 3, and the array has so many. */
bool clf_check_volume(const clf_array *array, unsigned axes, clf_error **error);

/* `other` may be NULL. */
bool clf_check_same_shape(const char *name, const clf_array *array, const char *other_name,
                          const clf_array *other, clf_error **error);

#endif
