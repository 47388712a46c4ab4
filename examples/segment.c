/* Finds discs in a noisy image: four kernels smooth a band each, and then four label them. Each of
 * the second four waits only for the bands that it reads. It writes a PGM picture, and a trace to
 * the file that it is given, if any. Run it from the top of the project. */
#include <clfleet/clfleet.h>
#include <stdio.h>

#define SIDE ((size_t)1024)
#define BAND (SIDE / 4)
#define HALO ((size_t)2)

static void draw(unsigned char *pixels) {
    for (size_t i = 0; pixels && i < SIDE * SIDE; i++) {
        int dx = (int)(i % SIDE % 160) - 80, dy = (int)(i / SIDE % 160) - 80;
        pixels[i] = (unsigned char)((dx * dx + dy * dy < 3600 ? 110 : 20) + i * i % 1009 / 8);
    }
}

static void submit_band(clf_kernel *kernel, clf_array *src, clf_array *dst, size_t first,
                        clf_error **error) {
    size_t margin = first ? HALO : 0, rows = margin + BAND + (first + BAND < SIDE ? HALO : 0);
    clf_array *from = clf_array_view(src, first - margin, rows, error);
    clf_array *to = clf_array_view(dst, first, BAND, error);
    clf_launch *launch = clf_launch_new(kernel, 2, (size_t[]){SIDE, BAND}, error);
    clf_launch_in(launch, "src", from);
    clf_launch_out(launch, "dst", to);
    clf_launch_number(launch, "margin", (double)margin);
    clf_launch_number(launch, "rows", (double)rows);
    clf_job_release(clf_submit(launch, error));
    clf_launch_release(launch);
    clf_array_release(to);
    clf_array_release(from);
}

static bool save_trace(clf_fleet *fleet, const char *path, clf_error **error) {
    FILE *file = fopen(path, "w");
    if (!file) {
        perror(path);
        return false;
    }
    bool ok = clf_fleet_write_trace(fleet, file, error);
    return fclose(file) == 0 && ok;
}

int main(int argc, char **argv) {
    const size_t shape[] = {SIDE, SIDE};
    clf_error *error = NULL;
    clf_fleet *fleet = clf_fleet_open(NULL, &error);
    clf_kernel *smooth = clf_kernel_from_file(fleet, "examples/segment.cl", "smooth", NULL, &error);
    clf_kernel *label = clf_kernel_from_file(fleet, "examples/segment.cl", "label", NULL, &error);
    clf_array *image = clf_array_new(fleet, CLF_U8, 2, shape, &error);
    clf_array *smoothed = clf_array_resident(fleet, CLF_U8, 2, shape, &error);
    clf_array *labels = clf_array_like(image, &error);
    draw(clf_array_write(image, &error));

    /* For a trace it runs many times, so that the last shows devices that have started up. */
    const unsigned char *result = NULL;
    for (int left = argc > 1 ? 100 : 1; left-- && !error;) {
        if (argc > 1 && !left)
            clf_fleet_start_trace(fleet);
        for (size_t first = 0; first < SIDE; first += BAND)
            submit_band(smooth, image, smoothed, first, &error);
        for (size_t first = 0; first < SIDE; first += BAND)
            submit_band(label, smoothed, labels, first, &error);
        result = clf_array_read(labels, &error);
    }

    bool ok = !error && (argc < 2 || save_trace(fleet, argv[1], &error));
    if (error)
        fprintf(stderr, "%s%s\n", clf_error_log(error), clf_error_message(error));
    ok = ok && printf("P5 %zu %zu 255\n", SIDE, SIDE) > 0 && fwrite(result, SIDE * SIDE, 1, stdout);
    clf_error_release(error);
    clf_array_release(labels);
    clf_array_release(smoothed);
    clf_array_release(image);
    clf_kernel_release(label);
    clf_kernel_release(smooth);
    clf_fleet_release(fleet);
    return !ok;
}
