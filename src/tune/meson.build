sources += files(
  'contest.c',
  'dials.c',
  'samples.c',
  'session.c',
  'tuner.c',
  'workload.c',
)
