/* The arithmetic of the Gaussian. Every kernel does exactly this, down the columns and then along
 * the rows, so that neither the tiles nor the kernel's shape can change a bit of the result:
 *
 *     sum = weight[0] * x[0]
 *     sum = weight[k] * (x[-k] + x[k]) + sum,   for k from 1 to the radius
 *
 * Inputs are halved as they are loaded, so that a pair's sum cannot overflow, and the host doubles
 * the weights along the rows. Those follow the ones down the columns in `weights`.
 *
 * The host rounds the weights to suit this very order of additions: see average.c. */

#define HALF ((REAL)0.5f)

INLINE vec add_pair(vec sum, REAL weight, vec before, vec after) {
    return multiply_add((vec)weight, before + after, sum);
}

/* One step of RUN neighbouring sums, whose two sides have rotated by `turn` in their registers. */
INLINE void add_pairs(vec sum[RUN], REAL weight, const vec before[RUN], const vec after[RUN],
                      int turn) {
#pragma unroll
    for (int i = 0; i < RUN; i++)
        sum[i] = add_pair(sum[i], weight, before[(i + RUN - 1 - turn) % RUN],
                          after[(i + 1 + turn) % RUN]);
}
