/* Prices a European call on a Cox-Ross-Rubinstein tree. A work-group prices one option, with a
 * work-item for each leaf. An option is its spot price, strike, years to run and volatility. */
kernel void price(global const float4 *options, global float *prices, float rate,
                  local float *values) {
    int node = get_local_id(0), steps = get_local_size(0) - 1;
    float4 option = options[get_group_id(0)];
    float years = option.z / steps, rise = option.w * sqrt(years);
    float up = (expm1(rate * years) - expm1(-rise)) / (2 * sinh(rise));

    float value = fmax(option.x * exp(rise * (2 * node - steps)) - option.y, 0);
    for (int level = steps; level > 0; level--) {
        values[node] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        value = mix(value, values[min(node + 1, level)], up);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (node == 0)
        prices[get_group_id(0)] = value * exp(-rate * option.z);
}
