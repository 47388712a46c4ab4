# `./dev test` runs the suite `quick`, and `./dev test full` all the others.
#
# Tests are small, and would all run general programs. Those that are about them ask for them.
add_test_setup('usual', env: {'CLFLEET_PROGRAMS': 'specialized'}, is_default: true)

testing = declare_dependency(
  include_directories: include_directories('.'),
  dependencies: [dependency('cmocka'), threads, libm],
  # Every cmocka test takes a state, and few need it.
  compile_args: '-Wno-unused-parameter',
)

foreach name : [
  'cut',
  'graph',
  'grid',
  'device_set',
  'pattern',
  'range_set',
  'region',
  'region_set',
  'schedule',
  'search',
  'selection',
  'specialization',
  'tiling',
  'window',
]
  source = 'plan/test_' + name + '.c'
  program = executable('test_' + name, source, dependencies: [testing, clfleet_internal])
  test(name, program, suite: ['plan', 'quick'])
endforeach

simulation = files('plan/simulation.c')
program = executable(
  'test_adaptive',
  ['plan/test_adaptive.c', simulation],
  dependencies: [testing, clfleet_internal],
)
test('adaptive', program, suite: ['plan', 'quick'], timeout: 600)

program = executable('test_source', 'source/test_source.c', dependencies: [testing, clfleet_internal])
test('source', program, suite: ['source', 'quick'])

subdir('layer')
subdir('compiler')

# Three devices on two platforms, on any machine. Meson would fill freed memory with a random byte.
# rusticl's SPIR-V translator (15) reads a type tag after freeing it, and crashes if that is 1 to 3.
devices = {'POCL_DEVICES': 'pthread basic', 'RUSTICL_ENABLE': 'llvmpipe', 'MALLOC_PERTURB_': '165'}
# With no rules, the fault layer only aborts if wraps overlap.
watched = devices + {'OPENCL_LAYERS': faults.full_path()}

# What the tests of the library share. Each program takes the parts that it calls.
support_library = static_library(
  'support',
  [
    'library/answers.c',
    'library/compiler.c',
    'library/counter.c',
    'library/graphs.c',
    'library/keeping.c',
    'library/overlaps.c',
    'library/products.c',
    'library/reference.c',
    'library/support.c',
    'library/workload.c',
  ],
  dependencies: [testing, clfleet_headers, opencl],
)
support = declare_dependency(link_with: support_library, dependencies: [testing, opencl])

# The suites of the library's tests, where they are in more than `library`.
suites = {}
foreach name : ['arguments', 'jobs', 'ordering', 'recovery', 'streams', 'tune']
  suites += {name: ['library', 'quick']}
endforeach

# The sanitizers' builds run the first of the random graphs, and the plain build all.
is_sanitized = get_option('b_sanitize') != 'none'

# PoCL's default, for tests that meet its mistakes in compiling a kernel for a given range.
specialized = {'POCL_WORK_GROUP_SPECIALIZATION': '1'}

foreach name : [
  'arguments',
  'chains',
  'expressions',
  'gaussian',
  'jobs',
  'kernel',
  'large',
  'products',
  'reductions',
  'streams',
]
  test(
    name,
    executable('test_' + name, 'library/test_' + name + '.c', dependencies: [support, clfleet]),
    suite: suites.get(name, 'library'),
    env: watched + (name in ['kernel', 'large'] ? specialized : {}),
    depends: faults,
    timeout: 1200,
    priority: 1,
  )
endforeach

foreach name : ['general', 'knobs', 'limits']
  source = 'library/test_' + name + '.c'
  program = executable('test_' + name, source, dependencies: [support, clfleet_internal])
  env = {'OCL_ICD_VENDORS': 'pocl.icd'}
  test(name, program, suite: 'library', env: env, timeout: 1200, priority: 1)
endforeach

test(
  'tuning_file',
  executable('test_tuning_file', 'library/test_tuning_file.c', dependencies: [testing, clfleet_internal]),
  suite: ['library', 'quick'],
  env: {
    'XDG_CACHE_HOME': meson.current_source_dir() / 'tuning',
    'SHIPPED': meson.project_source_root() / 'src/runtime/tuning/shipped.json',
  },
)

test(
  'stored',
  executable('test_stored', 'library/test_stored.c', dependencies: [support, clfleet_internal]),
  suite: 'library',
  env: {'OCL_ICD_VENDORS': 'pocl.icd', 'STORED': meson.current_source_dir() / 'tuning/0.1.0'},
  timeout: 600,
)

graphs = executable('test_graphs', 'library/test_graphs.c', dependencies: [support, clfleet])
test(
  'graphs',
  graphs,
  args: is_sanitized ? ['14'] : [],
  suite: 'library',
  env: watched,
  depends: faults,
  timeout: 1200,
)

mix = custom_target(
  input: 'library/mix.cl',
  output: 'mix.cl.h',
  command: [embed, '@OUTPUT@', 'mix_source', '@INPUT@'],
)
program = executable(
  'test_split',
  ['library/test_split.c', 'library/mix.c', mix],
  dependencies: [support, clfleet],
)
test('split', program, suite: 'library', env: devices, timeout: 1200, priority: 1)

footprints = custom_target(
  input: 'library/footprints.cl',
  output: 'footprints.cl.h',
  command: [embed, '@OUTPUT@', 'footprints_source', '@INPUT@'],
)
program = executable(
  'test_footprints',
  ['library/test_footprints.c', footprints],
  dependencies: [support, clfleet],
)
test('undeclared', program, suite: 'library', env: watched, depends: faults, timeout: 1200, priority: 1)
test('offsets', program, args: 'ids_*', suite: 'library', env: devices + specialized, timeout: 600)

spied = []
foreach call : ['BuildProgram', 'CreateBuffer', 'CreateProgramWithSource', 'ReleaseMemObject']
  spied += '-Wl,--wrap=cl' + call
endforeach
foreach name : ['builds', 'matmul', 'memory']
  program = executable(
    'test_' + name,
    ['library/test_' + name + '.c', 'library/spy.c'],
    dependencies: [support, clfleet_internal],
    link_args: spied,
  )
  env = name in ['builds', 'matmul'] ? devices : {}
  test(name, program, suite: 'library', env: env, timeout: 1200)
endforeach

# These run on the fault layer's simulated clock.
foreach name : ['driver', 'tune']
  program = executable(
    'test_' + name,
    ['library/test_' + name + '.c', 'library/spy.c'],
    dependencies: [support, clfleet_internal],
    link_args: spied,
    link_with: faults,
  )
  env = {'OCL_ICD_VENDORS': 'pocl.icd', 'OPENCL_LAYERS': faults.full_path()}
  test(name, program, suite: suites.get(name, 'library'), env: env, timeout: 1200)
endforeach

# Two devices, of which the first passes for a card.
layered = {
  'OPENCL_LAYERS': cards.full_path() + ':' + faults.full_path(),
  'CLFLEET_CARDS': '1002 3 amd Card',
  'OCL_ICD_VENDORS': 'pocl.icd',
  'POCL_DEVICES': 'pthread pthread',
}
# These open thousands of fleets, and filling the driver's large blocks would be most of their work.
# Stale data can't make them pass under ASan, which is slow to reuse a block.
foreach name : [
  'graph_faults',
  'ordering',
  'placement',
  'product_faults',
  'recovery',
  'reduction_faults',
  'resample',
  'segments',
  'sweep',
]
  test(
    name,
    executable(
      'test_' + name,
      'library/test_' + name + '.c',
      dependencies: [support, clfleet],
      link_with: faults,
    ),
    args: is_sanitized and name == 'graph_faults' ? ['50'] : [],
    suite: suites.get(name, 'library'),
    env: layered + {'MALLOC_PERTURB_': '0'},
    depends: cards,
    timeout: 2400,
    priority: 2,
  )
endforeach

# These write tasks of their own.
tasks = static_library(
  'tasks',
  ['library/blocks.c', 'library/scene.c', 'library/strips.c'],
  dependencies: [testing, clfleet_headers, library_dependencies],
)
foreach name : ['regions', 'rounds', 'strips']
  program = executable(
    'test_' + name,
    'library/test_' + name + '.c',
    dependencies: [support, clfleet_internal],
    link_with: [tasks, faults],
  )
  env = layered + {'CLFLEET_CARDS': '1002 3 amd Card;10de 4 nv Card'}
  test(name, program, suite: 'library', env: env + {'POCL_DEVICES': 'pthread pthread pthread'}, depends: cards, timeout: 600)
endforeach

# Cards whose errors stick, and whose queues can share a buffer, take other paths.
test(
  'graphs_on_cards',
  graphs,
  args: [is_sanitized ? '4' : '12', '100'],
  suite: 'library',
  env: layered + {'CLFLEET_CARDS': '1002 3 amd Card;10de 4 nv Card'},
  depends: [cards, faults],
  timeout: 1200,
)

program = executable(
  'test_host_memory',
  'library/test_host_memory.c',
  dependencies: [support, clfleet],
  link_with: faults,
)
test(
  'host_memory',
  program,
  suite: 'library',
  env: layered + {'CLFLEET_CARDS': '8086 0 khr Graphics'},
  depends: cards,
  timeout: 1200,
)

# The sanitizers would mostly watch Intel's compiler.
if not is_sanitized
  subdir('intel')
endif

subdir('analysis')
subdir('opencl')
subdir('slicer')
subdir('soak')

if mpi.found()
  subdir('mpi')
endif

subdir('fuzz')

# tests/release builds this against what is installed. Here it is only checked.
executable('explain', 'release/explain.c', dependencies: clfleet)
