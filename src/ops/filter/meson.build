# The filters. Each has a C file of its name, which describes it in a clf_step_kind, and may have
# OpenCL files. Those become the string NAME_source in the header NAME.cl.h.
filters = {
  'box': ['box.cl'],
  'convolve': ['convolve.cl'],
  'gain': [],
  'gamma': [],
  'gaussian': ['gaussian.cl'],
  'gray': [],
  'median': ['median.cl'],
  'morphology': [],
  'sobel': ['sobel.cl'],
  'threshold': [],
}

kernel_parts = {
  'fold': ['fold.cl', 'fold_gpu.cl'],
  'gaussian_kernels': ['square.cl', 'gaussian_cpu.cl', 'gaussian_gpu.cl', 'gaussian_plain.cl'],
  'gaussian_ring': ['gaussian_ring.cl'],
  'map': ['map.cl'],
  'order': ['order.cl'],
  'stage': ['frame.h', '../vectors.cl', 'filter.cl', 'points.cl'],
  'window': ['window.cl', 'window_cpu.cl', 'window_gpu.cl', 'window_plain.cl'],
}

sources += files(
  'average.c',
  'convolution.c',
  'finish.c',
  'gaussian_blocking.c',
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

foreach name, parts : filters
  sources += files(name + '.c')
  if parts.length() > 0
    kernel_parts += {name: parts}
  endif
endforeach

foreach name, parts : kernel_parts
  sources += custom_target(
    input: parts,
    output: name + '.cl.h',
    command: [embed, '@OUTPUT@', name + '_source', '@INPUT@'],
  )
endforeach
