/* The product for devices whose work-items share nothing: each sums one run of ROWS x COLUMNS
 * elements. */

kernel void multiply(PARAMETERS) {
    block own = find_block((int)get_global_id(0), ROWS, c, c_at, sums, alpha, beta, &frame);
    if (own.first >= frame.k)
        return;
    REAL totals[ROWS * COLUMNS];
#pragma unroll
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        int row = own.row + i / COLUMNS, column = own.column + i % COLUMNS;
        bool resumes = frame.resumes && row < frame.m && column < frame.n;
        totals[i] = resumes ? own.to[row * own.pitch + column] : 0;
    }
    for (int k = own.first; k < own.end; k++) {
#pragma unroll
        for (int i = 0; i < ROWS * COLUMNS; i++) {
            int row = min(own.row + i / COLUMNS, frame.m - 1);
            int column = min(own.column + i % COLUMNS, frame.n - 1);
            totals[i] =
                multiply_add(a[a_at.x + element_at(a_at.y, A_TRANSPOSED, row, k)],
                             b[b_at.x + element_at(b_at.y, B_TRANSPOSED, k, column)], totals[i]);
        }
    }
#pragma unroll
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        int row = own.row + i / COLUMNS, column = own.column + i % COLUMNS;
        global REAL *to = own.to + row * own.pitch + column;
        if (row < frame.m && column < frame.n)
            *to = multiply_add(own.alpha, totals[i], scaled(to, 1, own.beta));
    }
}
