sources += files(
  'configs.c',
  'launch.c',
  'macros.c',
  'samples.c',
  'search.c',
  'tuner.c',
  'tuning_run.c',
  'workload.c',
)
