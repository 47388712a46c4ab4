/* How paths part at a branch, and meet at a block. */
#ifndef CLF_ANALYSIS_PATHS_H
#define CLF_ANALYSIS_PATHS_H

#include "analysis/interpreter.h"

#define CLF_FULL_WEIGHT ((uint64_t)1 << 63)

uint32_t clf_phi_count(const clf_slice *slice, uint32_t block);

/* Sends a path from one block to another, or with the slice's count of blocks to its end. */
void clf_jump(clf_interpreter *run, const clf_path *path, uint32_t from, uint32_t to);

/* Sends the interpreter's path to the sides of a branch that it can take. */
void clf_branch(clf_interpreter *run, uint32_t from, const clf_instruction *branch);

/* Takes the paths that have come to a block, and makes them one, which becomes the interpreter's.
 * Returns NULL if there are none. */
clf_arrival *clf_meet(clf_interpreter *run, uint32_t block);

/* Keeps the path as a fork, and returns the start of one of `sides` paths that go on from it. */
clf_path clf_fork(clf_interpreter *run, const clf_path *path, uint64_t sides);

#endif
