/* What the targets for TIFF descriptions share. The first bytes of an input choose the pages and
 * the job, and the rest is the text. */
#ifndef TESTS_FUZZ_DESCRIBED_H
#define TESTS_FUZZ_DESCRIBED_H

#include "files/description.h"
#include "fuzz.h"

/* Each is a digit in the seeds: the pages, the samples, planar or not, and what the job does. */
#define SETTING_BYTES 4

/* The pages are 8 by 9. `*text` is for the caller to free. `size` is at least SETTING_BYTES. */
described_file described_from(const uint8_t *data, size_t size, char **text);

/* Checks the description's axes, and gives the layout of an output that it fits. */
image_layout output_for(stack_description *description, const uint8_t *data);

/* What that output holds, with `text` for its description. */
described_file described_output(const image_layout *layout, const char *text);

/* Reads a description of ImageJ's or tifffile's. If it is accepted, then it is rewritten, and that
 * must read back as the same stack. */
void check_round_trip(const uint8_t *data, size_t size);

#endif
