sources += files(
  'contest.c',
  'configs.c',
  'launch.c',
  'macros.c',
  'samples.c',
  'session.c',
  'tuner.c',
  'workload.c',
)
