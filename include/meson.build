public_includes = include_directories('.')

public_headers = files(
  'clfleet/api.h',
  'clfleet/array.h',
  'clfleet/box.h',
  'clfleet/chain.h',
  'clfleet/clfleet.h',
  'clfleet/device.h',
  'clfleet/distance.h',
  'clfleet/error.h',
  'clfleet/expression.h',
  'clfleet/filters.h',
  'clfleet/fleet.h',
  'clfleet/job.h',
  'clfleet/joint.h',
  'clfleet/kernel.h',
  'clfleet/labels.h',
  'clfleet/launch.h',
  'clfleet/matmul.h',
  'clfleet/measure.h',
  'clfleet/reductions.h',
  'clfleet/resample.h',
  'clfleet/tune.h',
  'clfleet/watershed.h',
)
install_headers(public_headers, subdir: 'clfleet')
