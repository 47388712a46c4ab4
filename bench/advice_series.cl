/* 1 - x^degree by Horner's rule: a chain of multiply-adds for each element, and little memory. */

#define TWICE(step) (step, step)
#define SIXTEEN_TIMES(step) TWICE(TWICE(TWICE(TWICE(step))))

/* With a degree of 256 built in, the kernel has no loop. */
kernel void built_in(global const float *src, global float *dst) {
    float x = src[get_global_id(0)], rest = 1 - x, y = 0;
    SIXTEEN_TIMES(SIXTEEN_TIMES(y = y * x + rest));
    dst[get_global_id(0)] = y;
}

#define LOOPED(type)                                                                               \
    kernel void looped_##type(global const type *src, global type *dst, int degree) {              \
        type x = src[get_global_id(0)], rest = 1 - x, y = 0;                                       \
        for (int i = 0; i < degree; i++)                                                           \
            y = y * x + rest;                                                                      \
        dst[get_global_id(0)] = y;                                                                 \
    }

LOOPED(float)
LOOPED(float4)
LOOPED(float16)
