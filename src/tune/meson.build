sources += files(
  'contest.c',
  'dials.c',
  'macros.c',
  'samples.c',
  'session.c',
  'trial.c',
  'tuner.c',
  'workload.c',
)
