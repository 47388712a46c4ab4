/* The XML that some TIFFs have for a description. */
#ifndef CLI_FILES_XML_H
#define CLI_FILES_XML_H

#include "failure.h"

/* It should be UTF-8, but some programs write the micro sign in Latin-1, or a byte order mark. */
char *xml_to_utf8(const char *text);

bool xml_parse(const char *text, const GMarkupParser *callbacks, void *user, GError **error);

/* An element's name without its namespace prefix. */
const char *xml_local_name(const char *element);

/* Whether an element has this name, whatever its namespace prefix. */
bool xml_is(const char *element, const char *name);

/* An attribute's value, or NULL. */
const char *xml_attribute(const char **names, const char **values, const char *name);

void xml_put_attribute(GString *out, const char *name, const char *value);

#endif
