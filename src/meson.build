sources = files(
  'base/cache.c',
  'base/copy.c',
  'base/error.c',
  'base/merge.c',
  'base/mirror.c',
  'base/pages.c',
  'base/parallel.c',
  'base/type.c',
  'device/context.c',
  'device/describe.c',
  'device/device.c',
  'device/discover.c',
  'device/drivers.c',
  'device/images.c',
  'device/kernel_object.c',
  'device/lane.c',
  'device/macro_probe.c',
  'device/measure.c',
  'device/nvml.c',
  'device/opencl.c',
  'device/packing.c',
  'device/pinned.c',
  'device/pool.c',
  'device/program.c',
  'device/shortage.c',
  'device/signature.c',
  'device/staging_pool.c',
  'device/status.c',
  'device/sysfs.c',
  'device/timeline.c',
  'device/transfer.c',
  'device/type_probe.c',
  'device/views.c',
  'device/wraps.c',
  'ops/bytes/bytes.c',
  'ops/bytes/pixels.c',
  'plan/box.c',
  'plan/contention.c',
  'plan/cut.c',
  'plan/device_set.c',
  'plan/exploration.c',
  'plan/forecast.c',
  'plan/graph.c',
  'plan/grid.c',
  'plan/identity.c',
  'plan/pace.c',
  'plan/pattern.c',
  'plan/race.c',
  'plan/range_set.c',
  'plan/recent_times.c',
  'plan/region.c',
  'plan/region_set.c',
  'plan/resident_shares.c',
  'plan/schedule.c',
  'plan/search.c',
  'plan/selection.c',
  'plan/sizing.c',
  'plan/stripes.c',
  'plan/tiling.c',
  'plan/window.c',
  'runtime/actions.c',
  'runtime/built.c',
  'runtime/callbacks.c',
  'runtime/completion.c',
  'runtime/data/array.c',
  'runtime/data/marks.c',
  'runtime/data/resident.c',
  'runtime/data/slabs.c',
  'runtime/data/storage.c',
  'runtime/data/stream.c',
  'runtime/events/event.c',
  'runtime/events/progress.c',
  'runtime/express/closing.c',
  'runtime/express/collecting.c',
  'runtime/express/express.c',
  'runtime/express/feeder.c',
  'runtime/express/inbox.c',
  'runtime/express/lane_choice.c',
  'runtime/express/rollback.c',
  'runtime/express/sending.c',
  'runtime/express/ticket.c',
  'runtime/finish.c',
  'runtime/fleet.c',
  'runtime/fleet_open.c',
  'runtime/job.c',
  'runtime/joint/joint.c',
  'runtime/joint/joint_partial.c',
  'runtime/joint/joint_reach.c',
  'runtime/joint/subtask.c',
  'runtime/launch.c',
  'runtime/log.c',
  'runtime/placing/backlog.c',
  'runtime/placing/device_choice.c',
  'runtime/placing/device_status.c',
  'runtime/placing/home.c',
  'runtime/placing/locality.c',
  'runtime/placing/model.c',
  'runtime/placing/model_store.c',
  'runtime/placing/placement.c',
  'runtime/placing/readiness.c',
  'runtime/queue.c',
  'runtime/submit.c',
  'runtime/task.c',
  'runtime/tiles/accumulator.c',
  'runtime/tiles/binding.c',
  'runtime/tiles/copies.c',
  'runtime/tiles/execute.c',
  'runtime/tiles/filling.c',
  'runtime/tiles/opening.c',
  'runtime/tiles/pads.c',
  'runtime/tiles/pass.c',
  'runtime/tiles/recovery.c',
  'runtime/tiles/tile.c',
  'runtime/tiles/wrapping.c',
  'runtime/trace.c',
  'runtime/tuning/config.c',
  'runtime/tuning/tuning.c',
  'runtime/tuning/tuning_entry.c',
  'runtime/tuning/tuning_file.c',
  'runtime/waiting.c',
  'runtime/watch.c',
  'runtime/worker.c',
  'source/definition.c',
  'source/file.c',
  'source/flatten.c',
  'source/hardware_ids.c',
  'source/log.c',
  'source/options.c',
  'source/prune.c',
  'source/rewrite.c',
  'source/tokens.c',
)

embed = [find_program('python3'), files('../tools/embed.py')]
programs = {
  'measure': 'device/measure.cl',
  'prelude': 'kernel/prelude.cl',
  'shipped': 'runtime/tuning/shipped.json',
}
foreach name, parts : programs
  sources += custom_target(
    input: parts,
    output: name + '.cl.h',
    command: [embed, '@OUTPUT@', name + '_source', '@INPUT@'],
  )
endforeach

subdir('analysis')
subdir('kernel')
subdir('ops/filter')
subdir('ops/matmul')
subdir('ops/reduce')
subdir('ops/resample')
subdir('ops/segment')
subdir('tune')

engine_dependencies = [
  threads,
  dependency('jansson', version: '>= 2.11'),
  dependency('libxxhash', version: '>= 0.8'),
  libm,
  libdl,
]
library_dependencies = [opencl, engine_dependencies]
libclfleet = both_libraries(
  'clfleet',
  sources,
  c_args: '-DCLF_VERSION="@0@"'.format(meson.project_version()),
  include_directories: public_includes,
  link_whole: tools,
  # The library runs it, so a build of any one program or test needs it too.
  link_depends: slicer,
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

# For what needs only inline functions, such as the clock.
clfleet_headers = declare_dependency(include_directories: [public_includes, include_directories('.')])

# For tests of the library's insides.
clfleet_internal = declare_dependency(
  link_with: libclfleet.get_static_lib(),
  dependencies: [clfleet_headers, library_dependencies],
)
