/* Photoshop's image resources, which hold a picture's IPTC record, paths and print settings. */
#ifndef CLI_FILES_PHOTOSHOP_H
#define CLI_FILES_PHOTOSHOP_H

#include "files/metadata.h"

/* The resources among `tags`, without their thumbnail of the old picture. If there are none, an
 * IPTC record becomes the only resource. Returns NULL if there is neither. */
GBytes *photoshop_resources(const GArray *tags);

/* A copy without the resolution, which Photoshop prefers to the file's own, and the guides. */
GBytes *photoshop_without_geometry(GBytes *resources);

#endif
