program = executable(
  'test_deal',
  ['test_deal.c', '../../mpi/deal.c'],
  include_directories: include_directories('../../mpi'),
  dependencies: testing,
)
test('deal', program, suite: ['mpi', 'quick'])

programs = {}
foreach name : ['cards', 'failures', 'large', 'spread']
  programs += {
    name: executable(
      'test_' + name,
      ['test_' + name + '.c', 'twins.c'],
      dependencies: [support, clfleet_mpi],
      link_with: faults,
    ),
  }
endforeach

# It writes a task of its own, so it needs the library's insides.
programs += {
  'columns': executable(
    'test_columns',
    ['test_columns.c', 'twins.c'],
    link_with: tasks,
    objects: libclfleet_mpi.extract_all_objects(recursive: false),
    include_directories: mpi_includes,
    dependencies: [support, clfleet_internal, mpi],
  ),
}

alone = {'OCL_ICD_VENDORS': 'pocl.icd'}
copying = alone + {'POCL_DEVICES': 'pthread basic', 'CLFLEET_DEVICES': 'all', 'CLFLEET_FORCE_COPY': '1'}
two_cards = layered + {
  'CLFLEET_CARDS': '1002 3 amd Card;1002 4 amd Card',
  'POCL_DEVICES': 'pthread pthread pthread',
}

# One rank compiles the kernels, early and beside other tests. The rest run last, one at a time.
foreach run : [
  ['spread', 1, alone, ''],
  ['spread', 1, copying, '_copying'],
  ['spread', 2, alone, ''],
  ['spread', 3, alone, ''],
  ['spread', 10, alone, ''],
  ['spread', 2, copying, '_copying'],
  ['columns', 3, alone, ''],
  ['failures', 3, alone + {'OPENCL_LAYERS': faults.full_path()}, ''],
  ['large', 2, alone, ''],
  ['cards', 4, two_cards, ''],
]
  name = '@0@_on_@1@@2@'.format(run[0], run[1], run[3])
  test(
    name,
    find_program('mpirun.sh'),
    args: ['-n', run[1].to_string(), programs[run[0]]],
    suite: name in ['spread_on_1', 'spread_on_3'] ? ['mpi', 'quick'] : 'mpi',
    env: run[2],
    depends: cards,
    is_parallel: run[1] == 1,
    priority: run[1] == 1 ? 3 : -1,
    timeout: 1200,
  )
endforeach
