soak = executable(
  'soak',
  files('builtins.c', 'gauges.c', 'kernels.c', 'soak.c', 'fault_schedule.c'),
  dependencies: [support, clfleet_internal],
  link_with: faults,
)

# Two cards, whose drivers take different paths, and a CPU. PoCL would otherwise compile, and keep,
# a form of each kernel for every local size. The soak has a watchdog in place of a timeout.
test(
  'soak',
  soak,
  suite: 'library',
  env: layered + {
    'CLFLEET_CARDS': '1002 3 amd Card;10de 4 nv Card',
    'POCL_DEVICES': 'pthread pthread pthread',
    'POCL_WORK_GROUP_SPECIALIZATION': '0',
  },
  depends: cards,
  timeout: 0,
)
