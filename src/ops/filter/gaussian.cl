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

/* The COMPONENTS elements from `x` on of the row that starts at index `row`, borders included. */
INLINE vec load_input(const clf_frame *frame, global const IN *src, long row, int x) {
    if (row < 0)
        return (REAL)outside(frame);
    if (x >= 0 && x + COMPONENTS <= frame->width * frame->channels)
        return CONVERT(LOAD(src + row + x), REAL);
    REAL components[COMPONENTS];
#pragma unroll 1
    for (int i = 0; i < COMPONENTS; i++) {
        int column = input_column(frame, frame->channels, x + i);
        components[i] = (REAL)(column < 0 ? outside(frame) : src[row + column]);
    }
    return LOAD(components);
}
