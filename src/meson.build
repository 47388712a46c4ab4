sources = files(
  'base/cache.c',
  'base/copy.c',
  'base/error.c',
  'base/mirror.c',
  'base/pages.c',
  'base/type.c',
  'device/describe.c',
  'device/device.c',
  'device/discover.c',
  'device/lane.c',
  'device/measure.c',
  'device/nvml.c',
  'device/opencl.c',
  'device/pinned.c',
  'device/pool.c',
  'device/program.c',
  'device/signature.c',
  'device/status.c',
  'device/sysfs.c',
  'device/transfer.c',
  'device/type_probe.c',
  'kernel/check.c',
  'kernel/declaration.c',
  'kernel/diagnosis.c',
  'kernel/fault.c',
  'kernel/files.c',
  'kernel/kernel.c',
  'kernel/parameters.c',
  'kernel/poison.c',
  'kernel/rig.c',
  'kernel/settings.c',
  'kernel/shapes.c',
  'kernel/sweep.c',
  'kernel/task.c',
  'kernel/tiles.c',
  'kernel/unsplit.c',
  'ops/filter.c',
  'ops/gaussian.c',
  'ops/weights.c',
  'plan/grid.c',
  'plan/identity.c',
  'plan/pattern.c',
  'plan/range_set.c',
  'plan/schedule.c',
  'plan/selection.c',
  'plan/tiling.c',
  'plan/window.c',
  'runtime/array.c',
  'runtime/binding.c',
  'runtime/copies.c',
  'runtime/execute.c',
  'runtime/fleet.c',
  'runtime/job.c',
  'runtime/launch.c',
  'runtime/pass.c',
  'runtime/placement.c',
  'runtime/queue.c',
  'runtime/resident.c',
  'runtime/storage.c',
  'runtime/stream.c',
  'runtime/task.c',
  'runtime/tile.c',
  'runtime/worker.c',
  'source/definition.c',
  'source/file.c',
  'source/flatten.c',
  'source/log.c',
  'source/options.c',
  'source/prune.c',
  'source/rewrite.c',
  'source/stores.c',
  'source/survey.c',
  'source/tokens.c',
)

embed = [find_program('python3'), files('../tools/embed.py')]
filter = files('ops/frame.h', 'ops/filter.cl')
programs = {
  'measure': 'device/measure.cl',
  'prelude': 'kernel/prelude.cl',
  'gaussian_cpu': [filter, 'ops/square.cl', 'ops/gaussian.cl', 'ops/gaussian_cpu.cl'],
  'gaussian_gpu': [filter, 'ops/gaussian.cl', 'ops/gaussian_gpu.cl'],
  'gaussian_plain': [filter, 'ops/gaussian.cl', 'ops/gaussian_plain.cl'],
}
foreach name, parts : programs
  sources += custom_target(
    input: parts,
    output: name + '.cl.h',
    command: [embed, '@OUTPUT@', name + '_source', '@INPUT@'],
  )
endforeach

library_dependencies = [opencl, threads, dependency('libxxhash', version: '>= 0.8'), libm, libdl]
libclfleet = both_libraries(
  'clfleet',
  sources,
  c_args: '-DCLF_VERSION="@0@"'.format(meson.project_version()),
  include_directories: public_includes,
  dependencies: library_dependencies,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)

import('pkgconfig').generate(
  libclfleet,
  description: 'Runs one job on every OpenCL device at once',
)

clfleet = declare_dependency(include_directories: public_includes, link_with: libclfleet)

# For tests of the library's insides.
clfleet_internal = declare_dependency(
  include_directories: [public_includes, include_directories('.')],
  link_with: libclfleet.get_static_lib(),
  dependencies: library_dependencies,
)
