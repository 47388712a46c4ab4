/* Brightens bytes: one operation for each, so that memory should be the bound. */
#define BRIGHTEN(type)                                                                             \
    kernel void brighten_##type(global const type *src, global type *dst) {                        \
        dst[get_global_id(0)] = add_sat(src[get_global_id(0)], (type)40);                          \
    }

BRIGHTEN(uchar)
BRIGHTEN(uchar4)
BRIGHTEN(uchar16)
