random_kernels = static_library(
  'random_kernels',
  [
    'analysed.c',
    'audit.c',
    'audit_footprint.c',
    'audit_verdict.c',
    'evaluate.c',
    'expressions.c',
    'loops.c',
    'memory.c',
    'operators.c',
    'print.c',
    'samples.c',
    'statements.c',
    'tree.c',
  ],
  dependencies: [testing, clfleet_headers, opencl],
)

# The sanitizers' builds run only the first kernels.
foreach name, sanitized_count : {'footprints': '50', 'launches': '2'}
  program = executable(
    'test_' + name,
    'test_' + name + '.c',
    link_with: random_kernels,
    dependencies: [support, clfleet_internal],
  )
  test(
    name,
    program,
    args: is_sanitized ? [sanitized_count] : [],
    suite: 'analysis',
    env: devices,
    depends: slicer,
    timeout: 1200,
    priority: 1,
  )
endforeach

test(
  'precision',
  executable(
    'test_precision',
    ['test_precision.c', '../slicer/slicing.c'],
    dependencies: [support, clfleet_internal],
  ),
  suite: ['analysis', 'quick'],
  depends: slicer,
)
