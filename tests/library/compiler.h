/* A cmocka group's setup and teardown, for tests that build kernels in many fleets.
 *
 * PoCL reads its library of built-in functions for the first build, which takes as long as several
 * builds, and drops it when the process has no context left. These hold a context on each CPU. */
#ifndef TESTS_LIBRARY_COMPILER_H
#define TESTS_LIBRARY_COMPILER_H

int hold_compilers(void **state);
int release_compilers(void **state);

#endif
