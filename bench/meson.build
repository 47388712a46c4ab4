shared_module('ceilings', 'ceilings.c', dependencies: [opencl, threads])
shared_module('calls', 'calls.c', dependencies: [clfleet, clfleet_headers])
shared_module(
  'recorder',
  ['recorder.c', '../tests/layer/layer.c'],
  include_directories: '../tests/layer',
  dependencies: [headers, dependency('jansson', include_type: 'system')],
  gnu_symbol_visibility: 'hidden',
)
shared_module(
  'verdicts',
  'verdicts.c',
  link_whole: libclfleet.get_static_lib(),
  dependencies: [clfleet_headers, library_dependencies],
)
executable('startup', 'startup.c', dependencies: opencl)
executable('simulated', 'simulated.c', simulation, dependencies: [testing, clfleet_internal])

small_source = custom_target(
  input: 'small.cl',
  output: 'small.cl.h',
  command: [embed, '@OUTPUT@', 'small_source', '@INPUT@'],
)
executable('small', 'small.c', 'small_queue.c', small_source, dependencies: [clfleet, clfleet_headers, opencl, threads])
starpu = dependency('starpu-1.3', 'starpu-1.4', required: false, include_type: 'system')
if starpu.found()
  executable('starpu', 'starpu.c', small_source, dependencies: [clfleet_headers, starpu, opencl])
endif

unmodified_sources = ['unmodified.c', 'unmodified_large.c', 'unmodified_small.c', small_source]
kernel_folders = {'attraction': '.', 'heat': '../examples', 'stencil': '../examples', 'unmodified_memory': '.'}
foreach name, folder : kernel_folders
  unmodified_sources += custom_target(
    input: folder / name + '.cl',
    output: name + '.cl.h',
    command: [embed, '@OUTPUT@', name + '_source', '@INPUT@'],
  )
endforeach
executable('unmodified', unmodified_sources, dependencies: [clfleet_headers, opencl, threads, libdl, libm])

if mpi.found()
  executable('ranks', 'ranks.c', dependencies: clfleet_mpi)
endif
