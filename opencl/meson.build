# The platform is OpenCL 3.0, and keeps the functions of every earlier version.
platform_arguments = [
  '-UCL_TARGET_OPENCL_VERSION',
  '-DCL_TARGET_OPENCL_VERSION=300',
  '-DCL_USE_DEPRECATED_OPENCL_1_0_APIS',
  '-DCL_USE_DEPRECATED_OPENCL_1_1_APIS',
  '-DCL_USE_DEPRECATED_OPENCL_1_2_APIS',
  '-DCL_USE_DEPRECATED_OPENCL_2_2_APIS',
  '-DCLF_VERSION="@0@"'.format(meson.project_version()),
]

# The library has a loader of its own, so it takes only OpenCL's headers.
platform_dependencies = [
  clfleet_headers,
  opencl.partial_dependency(compile_args: true, includes: true),
  engine_dependencies,
]

# Tests link these with the system's loader instead.
platform_objects = static_library(
  'platform',
  'absent.c',
  'arguments.c',
  'binary.c',
  'buffer.c',
  'build.c',
  'command.c',
  'context.c',
  'device.c',
  'event.c',
  'exit.c',
  'fleet.c',
  'image.c',
  'image_transfers.c',
  'kernel.c',
  'launch.c',
  'mapping.c',
  'memory.c',
  'platform.c',
  'program.c',
  'queue.c',
  'record.c',
  'sampler.c',
  'transfers.c',
  'warning.c',
  c_args: platform_arguments,
  dependencies: platform_dependencies,
  gnu_symbol_visibility: 'hidden',
)

# The Python package can have this too.
private_loader = static_library(
  'loader',
  'loader.c',
  c_args: platform_arguments,
  dependencies: platform_dependencies,
  gnu_symbol_visibility: 'hidden',
)

# It has its own copy of the engine, which it hides from a program that uses libclfleet too. Its
# threads last as long as the process, so it is never unloaded.
platform_library = shared_library(
  'clfleet-opencl',
  'entry.c',
  c_args: platform_arguments,
  objects: [
    platform_objects.extract_all_objects(recursive: false),
    libclfleet.extract_all_objects(recursive: true),
  ],
  link_whole: [private_loader, tools],
  link_args: ['-Wl,-z,nodelete', '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  dependencies: platform_dependencies,
  gnu_symbol_visibility: 'hidden',
  install: true,
)
