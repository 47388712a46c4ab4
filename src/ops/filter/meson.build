sources += files(
  'average.c',
  'convolution.c',
  'finish.c',
  'gaussian.c',
  'geometry.c',
  'knobs.c',
  'launch.c',
  'level.c',
  'map.c',
  'network.c',
  'otsu.c',
  'probe.c',
  'program.c',
  'single.c',
  'stages.c',
  'steps.c',
  'task.c',
  'weights.c',
  'window.c',
)

foreach name, parts : {
  'box': 'box.cl',
  'convolve': 'convolve.cl',
  'fold': ['fold.cl', 'fold_gpu.cl'],
  'gaussian': 'gaussian.cl',
  'gaussian_kernels': ['square.cl', 'gaussian_cpu.cl', 'gaussian_gpu.cl', 'gaussian_plain.cl'],
  'gaussian_ring': 'gaussian_ring.cl',
  'map': 'map.cl',
  'median': 'median.cl',
  'order': 'order.cl',
  'sobel': 'sobel.cl',
  'stage': ['frame.h', '../lanes.cl', 'filter.cl', 'points.cl'],
  'window': ['window.cl', 'window_cpu.cl', 'window_gpu.cl', 'window_plain.cl'],
}
  sources += custom_target(
    input: parts,
    output: name + '.cl.h',
    command: [embed, '@OUTPUT@', name + '_source', '@INPUT@'],
  )
endforeach
