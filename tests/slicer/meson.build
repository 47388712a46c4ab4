foreach name : ['accesses', 'integers', 'reader', 'slicer', 'slices']
  program = executable(
    'test_' + name,
    ['test_' + name + '.c', 'slicing.c'],
    c_args: '-DSEEDS="@0@"'.format(meson.project_source_root() / 'tests/fuzz/seeds/slice'),
    dependencies: [support, clfleet_internal],
  )
  test(
    name,
    program,
    suite: name in ['accesses', 'reader'] ? ['slicer', 'quick'] : 'slicer',
    env: name == 'slices' ? devices + {'POCL_DEVICES': 'basic'} : {'OCL_ICD_VENDORS': 'pocl.icd'},
    depends: slicer,
    timeout: 600,
  )
endforeach
