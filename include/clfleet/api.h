/* What every clfleet header shares. Include <clfleet/clfleet.h> to get them all. */
#ifndef CLFLEET_API_H
#define CLFLEET_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define CLF_API extern "C" __attribute__((visibility("default")))
#else
#define CLF_API __attribute__((visibility("default")))
#endif

#endif
