slicer_sources = files(
  'accesses.c',
  'arithmetic.c',
  'assemble.c',
  'builtins.c',
  'builtins_integers.c',
  'builtins_memory.c',
  'builtins_work_items.c',
  'clang.c',
  'draft.c',
  'ir.c',
  'llvm.c',
  'main.c',
  'map.c',
  'order.c',
  'output.c',
  'prepare.c',
  'prune.c',
  'tables.c',
  'translate.c',
  'values.c',
)

# The Python package has it beside the module that has the library.
slicer = executable(
  'clfleet-slicer',
  slicer_sources,
  include_directories: include_directories('../src'),
  dependencies: libdl,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: (get_option('python')
    ? import('python').find_installation(pure: false).get_install_dir() / 'clfleet'
    : get_option('bindir')),
  install_tag: get_option('python') ? 'python-runtime' : 'runtime',
)
