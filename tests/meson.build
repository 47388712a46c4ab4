testing = declare_dependency(
  include_directories: include_directories('.'),
  dependencies: [dependency('cmocka'), threads, libm],
  # Every cmocka test takes a state, and few need it.
  compile_args: '-Wno-unused-parameter',
)

foreach name : [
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
  'tiling',
  'window',
]
  source = 'plan/test_' + name + '.c'
  program = executable('test_' + name, source, dependencies: [testing, clfleet_internal])
  test(name, program, suite: 'plan')
endforeach

simulation = files('plan/simulation.c')
program = executable(
  'test_adaptive',
  ['plan/test_adaptive.c', simulation],
  dependencies: [testing, clfleet_internal],
)
test('adaptive', program, suite: 'plan', timeout: 600)

program = executable('test_source', 'source/test_source.c', dependencies: [testing, clfleet_internal])
test('source', program, suite: 'source')

subdir('layer')

# Three devices on two platforms, on any machine. Meson would fill freed memory with a random byte.
# rusticl's SPIR-V translator (15) reads a type tag after freeing it, and crashes if that is 1 to 3.
devices = {'POCL_DEVICES': 'pthread basic', 'RUSTICL_ENABLE': 'llvmpipe', 'MALLOC_PERTURB_': '165'}
# With no rules, the fault layer only aborts if wraps overlap.
watched = devices + {'OPENCL_LAYERS': faults.full_path()}
support = files('library/keeping.c', 'library/reference.c', 'library/support.c')

foreach name : ['arguments', 'chains', 'gaussian', 'jobs', 'kernel', 'large', 'streams']
  source = 'library/test_' + name + '.c'
  program = executable('test_' + name, source, support, dependencies: [testing, clfleet])
  test(name, program, suite: 'library', env: watched, depends: faults, timeout: 1200)
endforeach

foreach name : ['knobs', 'limits']
  source = 'library/test_' + name + '.c'
  program = executable('test_' + name, source, support, dependencies: [testing, clfleet_internal])
  test(name, program, suite: 'library', env: {'OCL_ICD_VENDORS': 'pocl.icd'}, timeout: 1200)
endforeach

test(
  'tuning_file',
  executable('test_tuning_file', 'library/test_tuning_file.c', dependencies: [testing, clfleet_internal]),
  suite: 'library',
  env: {
    'XDG_CACHE_HOME': meson.current_source_dir() / 'tuning',
    'SHIPPED': meson.project_source_root() / 'src/runtime/tuning/shipped.json',
  },
)

answers = files('library/answers.c')
program = executable(
  'test_reductions',
  ['library/test_reductions.c', answers, support],
  dependencies: [testing, clfleet],
)
test('reductions', program, suite: 'library', env: watched, depends: faults, timeout: 1200)

products = files('library/products.c')
program = executable(
  'test_products',
  ['library/test_products.c', products, support],
  dependencies: [testing, clfleet],
)
test('products', program, suite: 'library', env: watched, depends: faults, timeout: 1200, priority: 1)

graphs = executable(
  'test_graphs',
  ['library/test_graphs.c', 'library/graphs.c', support],
  dependencies: [testing, clfleet],
)
test('graphs', graphs, suite: 'library', env: watched, depends: faults, timeout: 1200, priority: 1)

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
foreach call : ['BuildProgram', 'CreateBuffer', 'CreateProgramWithSource', 'ReleaseMemObject']
  spied += '-Wl,--wrap=cl' + call
endforeach
foreach name : ['builds', 'matmul', 'memory']
  program = executable(
    'test_' + name,
    ['library/test_' + name + '.c', 'library/spy.c', products, support],
    dependencies: [testing, clfleet_internal],
    link_args: spied,
  )
  env = name in ['builds', 'matmul'] ? devices : {}
  test(name, program, suite: 'library', env: env, timeout: 1200)
endforeach

# These run on the fault layer's simulated clock.
foreach name : ['driver', 'tune']
  program = executable(
    'test_' + name,
    ['library/test_' + name + '.c', 'library/spy.c', support],
    dependencies: [testing, clfleet_internal],
    link_args: spied,
    link_with: faults,
  )
  env = {'OCL_ICD_VENDORS': 'pocl.icd', 'OPENCL_LAYERS': faults.full_path()}
  test(name, program, suite: 'library', env: env, timeout: 1200)
endforeach

# Two devices, of which the first passes for a card.
layered = {
  'OPENCL_LAYERS': cards.full_path() + ':' + faults.full_path(),
  'CLFLEET_CARDS': '1002 3 amd Card',
  'OCL_ICD_VENDORS': 'pocl.icd',
  'POCL_DEVICES': 'pthread pthread',
}
foreach name : [
  'graph_faults',
  'ordering',
  'placement',
  'product_faults',
  'recovery',
  'reduction_faults',
  'sweep',
]
  program = executable(
    'test_' + name,
    ['library/test_' + name + '.c', 'library/counter.c', 'library/graphs.c', 'library/workload.c'],
    [answers, products, support],
    dependencies: [testing, clfleet],
    link_with: faults,
  )
  test(name, program, suite: 'library', env: layered, depends: cards, timeout: 2400, priority: 2)
endforeach

# These write tasks of their own.
blocks = files('library/blocks.c')
foreach name : ['regions', 'rounds']
  program = executable(
    'test_' + name,
    ['library/test_' + name + '.c', blocks, support],
    dependencies: [testing, clfleet_internal],
    link_with: faults,
  )
  env = layered + {'CLFLEET_CARDS': '1002 3 amd Card;10de 4 nv Card'}
  test(name, program, suite: 'library', env: env + {'POCL_DEVICES': 'pthread pthread pthread'}, depends: cards, timeout: 600)
endforeach

# Cards whose errors stick, and whose queues can share a buffer, take other paths.
test(
  'graphs_on_cards',
  graphs,
  args: ['12', '100'],
  suite: 'library',
  env: layered + {'CLFLEET_CARDS': '1002 3 amd Card;10de 4 nv Card'},
  depends: [cards, faults],
  timeout: 1200,
)

overlaps = files('library/overlaps.c')
program = executable(
  'test_host_memory',
  ['library/test_host_memory.c', overlaps, support],
  dependencies: [testing, clfleet],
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
if get_option('b_sanitize') == 'none'
  subdir('intel')
endif

subdir('soak')

if mpi.found()
  subdir('mpi')
endif

subdir('fuzz')
