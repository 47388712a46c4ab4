/* The arithmetic of the Gaussian. Every kernel does exactly this, down the columns and then along
 * the rows, so that neither the tiles nor the kernel's shape can change a bit of the result:
 *
 *     sum = weight[0] * x[0]
 *     sum = weight[k] * (x[-k] + x[k]) + sum,   for k from 1 to the radius
 *
 * Inputs are halved as they are loaded, so that a pair's sum cannot overflow, and the host doubles
 * the weights along the rows. Those follow the ones down the columns in `weights`. */

#pragma OPENCL FP_CONTRACT OFF

#define HALF ((REAL)0.5f)

INLINE vec add_pair(vec sum, REAL weight, vec before, vec after) {
    vec pair = before + after;
#if HAS_FMA && CLANG_ON_CPU
    {
#pragma OPENCL FP_CONTRACT ON
        return weight * pair + sum;
    }
#elif HAS_FMA
    return fma((vec)weight, pair, sum);
#else
    return weight * pair + sum;
#endif
}
