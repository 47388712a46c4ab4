/* Adds the sums that each run left to C, in order, on a GPU. A work-group takes `frame.columns`
 * elements, which is a power of two. If that is fewer than its work-items, the others help to fetch
 * the sums, since one work-item would wait for global memory again after every few runs. */

/* The sums that a work-item has on their way at once. */
#define FETCHED_SUMS 16

kernel __attribute__((reqd_work_group_size(CLF_FOLD_GROUP, 1, 1))) void fold(PARAMETERS) {
    local REAL fetched[FETCHED_SUMS * CLF_FOLD_GROUP];
    int own = (int)get_local_id(0), elements = frame.m * frame.n;
    int element = (int)get_group_id(0) * frame.columns + own % frame.columns;
    int helpers = CLF_FOLD_GROUP / frame.columns, own_run = own / frame.columns;
    int runs = (frame.k + CLF_RUN - 1) / CLF_RUN;
    bool exists = element < elements, adds = exists && !own_run;
    global REAL *to = c + c_at.x + element / frame.n * c_at.y + element % frame.n;
    const global REAL *from = sums + (long)own_run * elements + element;
    REAL total = adds ? scaled(to, 1, frame.is_first ? beta : 1) : 0;
    for (int left = runs; left > 0; left -= FETCHED_SUMS * helpers) {
        REAL share[FETCHED_SUMS];
#pragma unroll
        for (int i = 0; i < FETCHED_SUMS; i++, from += (long)helpers * elements)
            share[i] = exists && own_run + i * helpers < left ? *from : 0;
#pragma unroll
        for (int i = 0; i < FETCHED_SUMS; i++)
            fetched[i * CLF_FOLD_GROUP + own] = share[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        int count = adds ? min(left, FETCHED_SUMS * helpers) : 0;
#pragma unroll 8
        for (int run = 0; run < count; run++)
            total = multiply_add(alpha, fetched[run * frame.columns + own], total);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (adds)
        *to = total;
}
