/* NVIDIA's compiler ignores #line, and gives each place in its log as "<kernel>:LINE". */
#ifndef CLF_SOURCE_LOG_H
#define CLF_SOURCE_LOG_H

/* Returns the log of a build of `text`, with such places as the #line directives have them, to be
 * freed. It is NULL if memory runs out. */
char *clf_relocate_log(const char *log, const char *text);

#endif
