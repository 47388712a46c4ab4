# The filters. Each has a C file of its name, which describes it in a clf_step_kind, and may have
# OpenCL files. Those become the string NAME_source in the header NAME.cl.h.
filters = {
  'box': ['box.cl'],
  'convolve': ['convolve.cl'],
  'gain': [],
  'gamma': [],
  'gaussian': ['gaussian.cl'],
  'gray': [],
  'highpass': [],
  'median': ['median.cl'],
  'morphology': [],
  'opening': [],
  'sobel': ['sobel.cl'],
  'threshold': [],
}

kernel_parts = {
  'block': ['frame.h', 'block.cl'],
  'fold': ['fold.cl', 'fold_gpu.cl', 'fold_long.cl'],
  'fold_general': ['fold_general.cl'],
  'footprint': ['footprint.cl'],
  'footprint_fold': ['footprint_fold.cl'],
  'formula': ['formula.cl'],
  'formula_head': ['frame.h', '../vectors.cl'],
  'functions': ['functions.cl'],
  'gaussian_kernels': [
    'transpose.cl',
    'square.cl',
    'gaussian_cpu.cl',
    'gaussian_gpu.cl',
    'gaussian_long.cl',
    'gaussian_plain.cl',
  ],
  'gaussian_ring': ['gaussian_ring.cl'],
  'general': ['general_frame.h', 'general.cl'],
  'layers': ['layers.cl', 'layers_cpu.cl', 'layers_gpu.cl'],
  'map': ['map.cl'],
  'median_sliding': ['median_sliding.cl'],
  'order': ['order.cl'],
  'stage': ['frame.h', '../vectors.cl', '../border.cl', 'filter.cl', 'points.cl'],
  'window': [
    'transpose.cl',
    'window.cl',
    'window_cpu.cl',
    'window_thin.cl',
    'window_gpu.cl',
    'window_plain.cl',
  ],
}

sources += files(
  'average.c',
  'block_passes.c',
  'block_size.c',
  'chain.c',
  'chain_stages.c',
  'convolution.c',
  'expression.c',
  'finish.c',
  'fold.c',
  'footprint.c',
  'formula.c',
  'formula_stage.c',
  'functions.c',
  'gaussian_blocking.c',
  'general.c',
  'geometry.c',
  'knobs.c',
  'launch.c',
  'layers.c',
  'level.c',
  'lowering.c',
  'map.c',
  'network.c',
  'otsu.c',
  'passes.c',
  'probe.c',
  'program.c',
  'single.c',
  'stages.c',
  'steps.c',
  'task.c',
  'thin_blocking.c',
  'tiles.c',
  'values.c',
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
