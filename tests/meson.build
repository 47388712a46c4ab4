testing = declare_dependency(
  include_directories: include_directories('.'),
  dependencies: [dependency('cmocka'), threads, libm],
  # Every cmocka test takes a state, and few need it.
  compile_args: '-Wno-unused-parameter',
)

foreach name : ['grid', 'pattern', 'range_set', 'schedule', 'selection', 'tiling', 'window']
  source = 'plan/test_' + name + '.c'
  program = executable('test_' + name, source, dependencies: [testing, clfleet_internal])
  test(name, program, suite: 'plan')
endforeach

program = executable('test_source', 'source/test_source.c', dependencies: [testing, clfleet_internal])
test('source', program, suite: 'source')

# Three devices on two platforms, on any machine.
devices = {'POCL_DEVICES': 'pthread basic', 'RUSTICL_ENABLE': 'llvmpipe'}
support = files('library/reference.c', 'library/support.c')

foreach name : ['arguments', 'gaussian', 'jobs', 'kernel', 'large', 'streams']
  source = 'library/test_' + name + '.c'
  program = executable('test_' + name, source, support, dependencies: [testing, clfleet])
  test(name, program, suite: 'library', env: devices, timeout: 1200)
endforeach

mix = custom_target(
  input: 'library/mix.cl',
  output: 'mix.cl.h',
  command: [embed, '@OUTPUT@', 'mix_source', '@INPUT@'],
)
program = executable(
  'test_split',
  ['library/test_split.c', 'library/mix.c', mix, support],
  dependencies: [testing, clfleet, opencl],
)
test('split', program, suite: 'library', env: devices, timeout: 1200, priority: 1)

spied = []
foreach call : ['BuildProgram', 'CreateBuffer', 'CreateProgramWithSource', 'EnqueueNDRangeKernel',
                'EnqueueReadBuffer', 'EnqueueWriteBuffer', 'ReleaseMemObject']
  spied += '-Wl,--wrap=cl' + call
endforeach
foreach name : ['builds', 'driver']
  program = executable(
    'test_' + name,
    ['library/test_' + name + '.c', 'library/spy.c', support],
    dependencies: [testing, clfleet_internal],
    link_args: spied,
  )
  test(name, program, suite: 'library', env: name == 'builds' ? devices : {}, timeout: 1200)
endforeach

subdir('fuzz')
