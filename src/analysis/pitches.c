#include "analysis/pitches.h"

#include "analysis/form.h"

/* The second pitch also divides the distances between touches like the first, which is how an
 * unrolled loop shows its stride. */
unsigned clf_find_pitches(const clf_touch *touches, size_t count, int64_t slope,
                          int64_t pitches[CLF_MAX_PITCHES]) {
    uint64_t own = 0, distances = 0;
    const clf_touch *first = NULL;
    for (const clf_touch *touch = touches; touch < touches + count; touch++) {
        own = clf_gcd(own, (uint64_t)touch->pitch);
        first = !first && touch->slope == slope ? touch : first;
        if (first && touch->slope == slope && touch->writes == first->writes &&
            clf_range_overlaps(touch->units, first->units))
            distances =
                clf_gcd(distances, clf_magnitude(clf_touch_window(touch, touch->pitch).begin -
                                                 clf_touch_window(first, first->pitch).begin));
    }
    unsigned found = 0;
    if (own > clf_magnitude(slope))
        pitches[found++] = (int64_t)own;
    distances = clf_gcd(distances, own);
    if (distances > clf_magnitude(slope) && distances != own)
        pitches[found++] = (int64_t)distances;
    return found;
}

clf_byte_span clf_touch_window(const clf_touch *touch, int64_t pitch) {
    bool recurs = pitch && touch->pitch && touch->pitch % pitch == 0;
    return recurs ? (clf_byte_span){touch->phase, touch->phase + touch->run} : touch->span;
}

clf_byte_span clf_touch_window_near(const clf_touch *touch, int64_t pitch, int64_t start,
                                    int64_t slope) {
    clf_byte_span window = clf_touch_window(touch, pitch);
    if (!pitch)
        return window;
    int64_t distance = window.begin + (touch->slope - slope) * (int64_t)touch->units.begin - start;
    int64_t move = clf_modulo(distance + pitch / 2, pitch) - pitch / 2 - distance;
    return (clf_byte_span){window.begin + move, window.end + move};
}
