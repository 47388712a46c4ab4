/* For operations that only compare. A float becomes an integer in the same order, which no device
 * rounds or flushes, and in which NaN is the least value or the greatest, as NAN_IS_LEAST says. */

#define WORK_BITS (8 * (int)sizeof(WORK))
#define WORK_TOP_BIT ((WORK)((ulong)1 << (WORK_BITS - 1)))

#if IN_IS_FLOAT
INLINE work flip(work bits) {
    return bits ^ (bits >> (WORK_BITS - 1) & ~WORK_TOP_BIT);
}

INLINE work prepare(WIDE(IN) input) {
    const work nan = NAN_IS_LEAST ? WORK_TOP_BIT : ~WORK_TOP_BIT;
    return input == input ? flip(BITS_AS(input, WORK)) : nan;
}

#define restore(value) BITS_AS(flip(value), IN)
#else
INLINE work prepare(WIDE(IN) input) {
    return input;
}

#define restore(value) (value)
#endif

INLINE work lesser(work a, work b) {
    return a < b ? a : b;
}

INLINE work greater(work a, work b) {
    return a > b ? a : b;
}
