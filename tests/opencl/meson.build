kernels = custom_target(
  input: 'kernels.cl',
  output: 'kernels.cl.h',
  command: [embed, '@OUTPUT@', 'kernels_source', '@INPUT@'],
)
opencl_support = static_library(
  'opencl_support',
  ['draw.c', 'driver.c', 'enqueue.c', 'generate.c', 'print.c', 'run.c', kernels],
  dependencies: [testing, clfleet_headers, library_dependencies],
)
opencl_tests = {}
foreach name : ['builds', 'events', 'faults', 'lenience', 'memory', 'programs']
  opencl_tests += {
    name: executable(
      'test_' + name,
      ['test_' + name + '.c', 'usage.c'],
      dependencies: [testing, clfleet_internal],
      link_with: [opencl_support, platform_objects] + (name == 'faults' ? [faults] : []),
      link_args: '-Wl,--wrap=clf_record_job',
      c_args: name == 'memory' ? platform_arguments : [],
    ),
  }
endforeach

# Random ranges would have PoCL compile a kernel for nearly every launch. With no rules, the fault
# layer only aborts if wraps overlap.
one = {
  'OCL_ICD_VENDORS': 'pocl.icd',
  'OPENCL_LAYERS': faults.full_path(),
  'POCL_DEVICES': 'pthread',
  'POCL_WORK_GROUP_SPECIALIZATION': '0',
}
two = one + {'POCL_DEVICES': 'pthread pthread', 'CLFLEET_DEVICES': 'all', 'CLFLEET_FORCE_COPY': '1'}
halves = two + {'CLFLEET_SCHEDULE': 'static'}
tiles = two + {'CLFLEET_TILE': '150', 'CLFLEET_DEVICE_MEMORY': '512K'}
count = is_sanitized ? '20' : '60'

foreach name, run : {
  'builds': ['builds', [], two],
  'events': ['events', [], two],
  'lenience': ['lenience', [], one],
  'lenience_in_halves': ['lenience', [], halves],
  'memory': ['memory', [], two],
  'one_device': ['programs', [], one],
  'two_devices': ['programs', [count, '1000'], two],
  'halves': ['programs', [count, '2000'], halves],
  'in_place': ['programs', [count, '3000'], halves + {'CLFLEET_FORCE_COPY': '0'}],
  'tiles': ['programs', ['20', '4000'], tiles],
  'threads': ['programs', [count, '5000', '4'], halves],
  'faults': ['faults', [is_sanitized ? '40' : '100'], halves],
}
  test(
    'opencl_' + name,
    opencl_tests[run[0]],
    args: run[1],
    env: run[2],
    suite: name == 'events' ? ['opencl', 'quick'] : 'opencl',
    depends: faults,
    timeout: 600,
  )
endforeach
