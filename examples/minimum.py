import clfleet

rosenbrock = clfleet.Kernel("""kernel void rosenbrock(global float *z, float step) {
    float x = -2 + step * get_global_id(0), y = -2 + step * get_global_id(1);
    z[get_global_id(1) * 512 + get_global_id(0)] = pown(1 - x, 2) + 100 * pown(y - x * x, 2);
}""")
z = clfleet.Resident((512, 512), "float32")  # It stays on the devices.
rosenbrock((512, 512), z, 4 / 512)
print(clfleet.min(z))
