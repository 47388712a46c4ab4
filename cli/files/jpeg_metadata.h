/* The segments of a JPEG that describe its picture. */
#ifndef CLI_FILES_JPEG_METADATA_H
#define CLI_FILES_JPEG_METADATA_H

#include "files/jpeg.h"

/* Call the first before the header is read, and the second after. */
void jpeg_metadata_request(struct jpeg_decompress_struct *decoder);
void jpeg_metadata_read(struct jpeg_decompress_struct *decoder, image_reader *reader);

/* libjpeg's header ends at the first scan, whose data starts at `offset`. This looks at what
 * follows: comments, other segments, and whatever lies past the picture's end. */
bool jpeg_metadata_read_rest(image_reader *reader, size_t offset, GError **error);

/* Returns an array of metadata_block, in the order for the file. */
GArray *jpeg_metadata_segments(const image_layout *layout);

#endif
