sources = files(
  'base/cache.c',
  'base/copy.c',
  'base/error.c',
  'base/mirror.c',
  'base/pages.c',
  'base/type.c',
  'device/depot.c',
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
  'device/timeline.c',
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
  'ops/filter/finish.c',
  'ops/filter/gaussian.c',
  'ops/filter/geometry.c',
  'ops/filter/launch.c',
  'ops/filter/level.c',
  'ops/filter/map.c',
  'ops/filter/network.c',
  'ops/filter/otsu.c',
  'ops/filter/probe.c',
  'ops/reduce/binning_keys.c',
  'ops/filter/program.c',
  'ops/filter/single.c',
  'ops/filter/stages.c',
  'ops/filter/steps.c',
  'ops/filter/task.c',
  'ops/filter/weights.c',
  'ops/filter/window.c',
  'plan/crowd.c',
  'plan/forecast.c',
  'plan/graph.c',
  'plan/grid.c',
  'plan/identity.c',
  'plan/lineup.c',
  'plan/pace.c',
  'plan/pattern.c',
  'plan/range_set.c',
  'plan/record.c',
  'plan/schedule.c',
  'plan/selection.c',
  'plan/sizing.c',
  'plan/tiling.c',
  'plan/window.c',
  'runtime/array.c',
  'runtime/backlog.c',
  'runtime/binding.c',
  'runtime/built.c',
  'runtime/closing.c',
  'runtime/collecting.c',
  'runtime/copies.c',
  'runtime/execute.c',
  'runtime/experience.c',
  'runtime/express.c',
  'runtime/feeder.c',
  'runtime/finish.c',
  'runtime/fleet.c',
  'runtime/history.c',
  'runtime/job.c',
  'runtime/lane_choice.c',
  'runtime/lapse.c',
  'runtime/launch.c',
  'runtime/marks.c',
  'runtime/notices.c',
  'runtime/pass.c',
  'runtime/placement.c',
  'runtime/queue.c',
  'runtime/readiness.c',
  'runtime/recovery.c',
  'runtime/resident.c',
  'runtime/seating.c',
  'runtime/sending.c',
  'runtime/slabs.c',
  'runtime/standing.c',
  'runtime/steps.c',
  'runtime/storage.c',
  'runtime/stream.c',
  'runtime/submit.c',
  'runtime/tally.c',
  'runtime/task.c',
  'runtime/ticket.c',
  'runtime/tile.c',
  'runtime/trace.c',
  'runtime/waiting.c',
  'runtime/watch.c',
  'runtime/whereabouts.c',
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
programs = {
  'measure': 'device/measure.cl',
  'prelude': 'kernel/prelude.cl',
}
filter_programs = {
  'stage': ['frame.h', 'lanes.cl', 'filter.cl', 'points.cl'],
  'gaussian_kernels': ['square.cl', 'gaussian_cpu.cl', 'gaussian_gpu.cl', 'gaussian_plain.cl'],
  'window': ['window.cl', 'window_cpu.cl', 'window_gpu.cl', 'window_plain.cl'],
}
foreach name : ['box', 'convolve', 'fold', 'gaussian', 'gaussian_ring', 'map', 'median', 'order', 'sobel']
  filter_programs += {name: [name + '.cl']}
endforeach
foreach name, parts : filter_programs
  paths = []
  foreach part : parts
    paths += 'ops/filter' / part
  endforeach
  programs += {name: paths}
endforeach
foreach name, parts : programs
  sources += custom_target(
    input: parts,
    output: name + '.cl.h',
    command: [embed, '@OUTPUT@', name + '_source', '@INPUT@'],
  )
endforeach

subdir('ops/reduce')

library_dependencies = [
  opencl,
  threads,
  dependency('jansson', version: '>= 2.11'),
  dependency('libxxhash', version: '>= 0.8'),
  libm,
  libdl,
]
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
