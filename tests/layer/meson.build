headers = [opencl.partial_dependency(compile_args: true, includes: true), threads]
faults = shared_library(
  'faults',
  ['clock.c', 'faults.c', 'layer.c', 'rules.c', 'wraps.c'],
  dependencies: [clfleet_headers, headers],
  gnu_symbol_visibility: 'hidden',
)
cards = shared_library(
  'cards',
  ['cards.c', 'layer.c'],
  dependencies: headers,
  gnu_symbol_visibility: 'hidden',
)
shared_library('nvidia-ml', 'nvml.c', soversion: '1')
foreach name : ['failed_launch', 'fixed_rate']
  shared_library(name, name + '.c', dependencies: headers)
endforeach
