project(
  'clfleet',
  'c',
  version: '0.2.0',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=c11', 'warning_level=3', 'buildtype=release'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DCL_TARGET_OPENCL_VERSION=120',
  cc.get_supported_arguments(
    '-Wconversion',
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wvla',
  ),
  language: 'c',
)

if get_option('development') and get_option('debug')
  add_project_arguments('-DCLF_ASSERTIONS=1', language: 'c')
endif

opencl = dependency('OpenCL')
threads = dependency('threads')
libdl = cc.find_library('dl', required: false)
libm = cc.find_library('m', required: false)

# The installed command finds its libraries from where it lies, and the library the slicer, so a
# prefix can be moved.
between = run_command(
  find_program('python3'),
  '-c', 'import os, sys; a, b = sys.argv[1:]; print(os.path.relpath(a, b), os.path.relpath(b, a), sep="\\n")',
  get_option('prefix') / get_option('libdir'),
  get_option('prefix') / get_option('bindir'),
  check: true,
).stdout().split('\n')
bin_to_lib = between[0]
lib_to_bin = between[1]

subdir('include')
subdir('slicer')
subdir('src')
subdir('opencl')

mpi = dependency('mpi', language: 'c', required: get_option('mpi'), include_type: 'system')
# Debian's openmpi-bin has the compiler wrapper, by which MPI is found, and neither its header nor
# the library to link with.
if mpi.found() and not cc.has_function('MPI_Init', prefix: '#include <mpi.h>', dependencies: mpi)
  assert(
    not get_option('mpi').enabled(),
    'MPI was found, but no program can be built with it. On Debian, install libopenmpi-dev.',
  )
  mpi = dependency('', required: false)
endif
if mpi.found()
  subdir('mpi')
endif

if get_option('command')
  subdir('cli')
  subdir('data')
  # Declared here so that they are built at the top of the build folder.
  commands = {'clfleet': ['hand_over.c', []]}
  if mpi.found()
    commands += {'clfleet-mpi': ['join.c', clfleet_mpi]}
  endif
  foreach name, own : commands
    executable(
      name,
      'cli/ranks' / own[0],
      include_directories: command_includes,
      link_whole: command_objects,
      dependencies: [command_dependencies, own[1]],
      install: true,
      install_rpath: '$ORIGIN' / bin_to_lib,
    )
  endforeach
endif

if get_option('python') or get_option('development')
  subdir('python')
endif

if get_option('development')
  subdir('examples')
  subdir('tests')
  subdir('bench')
endif
