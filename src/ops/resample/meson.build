sources += files(
  'affine.c',
  'blocks.c',
  'geometry.c',
  'needs.c',
  'points.c',
  'prefilter.c',
  'program.c',
  'task.c',
)

sources += custom_target(
  input: ['../vectors.cl', '../border.cl', 'frame.h', 'taps.cl', 'sample.cl', 'lines.cl', 'patch.cl'],
  output: 'resample.cl.h',
  command: [embed, '@OUTPUT@', 'resample_source', '@INPUT@'],
)
