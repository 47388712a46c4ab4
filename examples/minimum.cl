/* Rosenbrock's function, whose minimum is 0 at (1, 1), over the square from -2 to 2. */
kernel void rosenbrock(global float *values, float step) {
    int column = get_global_id(0), row = get_global_id(1);
    float x = -2 + step * column, y = -2 + step * row;
    values[row * get_global_size(0) + column] = (1 - x) * (1 - x) + 100 * (y - x * x) * (y - x * x);
}
