#include "files/tiff_tags.h"

#include "files/element.h"

/* The type in which libtiff holds a field's values. */
static clf_type held_type(const TIFFField *field) {
    switch (TIFFFieldDataType(field)) {
    case TIFF_SBYTE:
        return CLF_I8;
    case TIFF_SHORT:
        return CLF_U16;
    case TIFF_SSHORT:
        return CLF_I16;
    case TIFF_LONG:
        return CLF_U32;
    case TIFF_SLONG:
        return CLF_I32;
    case TIFF_NOTYPE:
    case TIFF_BYTE:
    case TIFF_ASCII:
    case TIFF_UNDEFINED:
    case TIFF_RATIONAL:
    case TIFF_SRATIONAL:
    case TIFF_FLOAT:
    case TIFF_DOUBLE:
    case TIFF_IFD:
    case TIFF_LONG8:
    case TIFF_SLONG8:
    case TIFF_IFD8:
        break;
    }
    if (tag_has_bytes(TIFFFieldDataType(field)))
        return CLF_U8;
    return TIFFFieldSetGetSize(field) == sizeof(float) ? CLF_F32 : CLF_F64;
}

/* Returns how many values there are. One that comes alone is copied to `single`. */
static size_t get_values(TIFF *handle, const TIFFField *field, void *single, const void **values) {
    uint32_t number = TIFFFieldTag(field), long_count = 0;
    uint16_t short_count = 0;
    int fixed = TIFFFieldReadCount(field);
    if (TIFFFieldPassCount(field) && fixed == TIFF_VARIABLE2)
        return TIFFGetField(handle, number, &long_count, values) ? long_count : 0;
    if (TIFFFieldPassCount(field))
        return TIFFGetField(handle, number, &short_count, values) ? short_count : 0;
    if (TIFFFieldDataType(field) == TIFF_ASCII)
        return TIFFGetField(handle, number, values) ? strlen(*values) : 0;
    /* Its two numbers are passed apart. */
    if (number == TIFFTAG_PAGENUMBER) {
        *values = single;
        return TIFFGetField(handle, number, single, (uint16_t *)single + 1) ? 2 : 0;
    }
    if (fixed != 1)
        return TIFFGetField(handle, number, values) ? (size_t)MAX(fixed, 1) : 0;
    *values = single;
    return TIFFGetField(handle, number, single) ? 1 : 0;
}

void tiff_tag_get(TIFF *handle, unsigned number, GArray *tags) {
    const TIFFField *field = TIFFFindField(handle, number, TIFF_ANY);
    g_autofree void *single = g_malloc(sizeof(double));
    const void *values = NULL;
    size_t count = field ? get_values(handle, field, single, &values) : 0;
    if (!count || !values)
        return;
    TIFFDataType type = TIFFFieldDataType(field);
    if (type == TIFF_ASCII) {
        tags_add_text(tags, number, values, count);
    } else if (tag_has_bytes(type)) {
        tags_add(tags, number, type, g_bytes_new(values, count));
    } else {
        double *numbers = g_new(double, count);
        for (size_t i = 0; i < count; i++)
            numbers[i] = element_get(values, held_type(field), i);
        tags_add(tags, number, type, g_bytes_new_take(numbers, count * sizeof *numbers));
    }
}

/* libtiff forgets the fields that it was told of whenever it starts a directory. */
static const TIFFField *field_for(TIFF *handle, const metadata_tag *tag) {
    static char name[] = "a carried tag";
    const TIFFFieldInfo info = {.field_tag = tag->number,
                                .field_readcount = TIFF_VARIABLE2,
                                .field_writecount = TIFF_VARIABLE2,
                                .field_type = tag->type,
                                .field_bit = FIELD_CUSTOM,
                                .field_oktochange = true,
                                .field_passcount = true,
                                .field_name = name};
    if (!TIFFFindField(handle, tag->number, TIFF_ANY))
        TIFFMergeFieldInfo(handle, &info, 1);
    return TIFFFindField(handle, tag->number, TIFF_ANY);
}

/* libtiff fails on a fraction whose top, as a float, is past 32 bits. Exif has the largest for
 * infinity, which libtiff reads as -1. */
static double within_reach(const TIFFField *field, double value) {
    const double most = 0x1p32 - 0x1p8, most_signed = 0x1p31 - 0x1p7;
    if (TIFFFieldDataType(field) == TIFF_RATIONAL)
        return value < 0 ? most : fmin(value, most);
    return TIFFFieldDataType(field) == TIFF_SRATIONAL ? fmax(fmin(value, most_signed), -most_signed)
                                                      : value;
}

void tiff_tag_set(TIFF *handle, const metadata_tag *tag) {
    const TIFFField *field = field_for(handle, tag);
    if (!field)
        return;
    size_t count = tag_count(tag);
    clf_type type = held_type(field);
    /* One value more, so that text ends with a zero whatever type it came as. */
    g_autofree void *values = g_malloc0_n(count + 1, clf_type_size(type));
    for (size_t i = 0; i < count; i++)
        element_put(values, type, i, within_reach(field, tag_number_at(tag, i)));

    int fixed = TIFFFieldWriteCount(field);
    if (tag->number == TIFFTAG_PAGENUMBER && count == 2)
        TIFFSetField(handle, tag->number, ((uint16_t *)values)[0], ((uint16_t *)values)[1]);
    else if (TIFFFieldPassCount(field))
        TIFFSetField(handle, tag->number, (uint32_t)count, values);
    else if (TIFFFieldDataType(field) == TIFF_ASCII || (fixed > 1 && count == (size_t)fixed))
        TIFFSetField(handle, tag->number, values);
    else if (fixed == 1 && is_float_type(type))
        TIFFSetField(handle, tag->number, element_get(values, type, 0));
    else if (fixed == 1)
        TIFFSetField(handle, tag->number, (uint32_t)(int64_t)element_get(values, type, 0));
}
