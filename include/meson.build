public_includes = include_directories('.')

install_headers(
  'clfleet/api.h',
  'clfleet/array.h',
  'clfleet/chain.h',
  'clfleet/clfleet.h',
  'clfleet/device.h',
  'clfleet/error.h',
  'clfleet/filters.h',
  'clfleet/fleet.h',
  'clfleet/job.h',
  'clfleet/kernel.h',
  'clfleet/launch.h',
  'clfleet/matmul.h',
  'clfleet/reductions.h',
  'clfleet/tune.h',
  subdir: 'clfleet',
)
