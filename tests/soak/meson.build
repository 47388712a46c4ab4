rounds = files('fault_schedule.c', 'gauges.c', 'soak.c')
soaks = {
  'soak': executable(
    'soak',
    [rounds, 'builtins.c', 'expressions.c', 'images.c', 'kernels.c', 'labels.c', 'library.c'],
    dependencies: [support, clfleet_internal],
    link_with: faults,
  ),
  'soak_platform': executable(
    'soak_platform',
    [rounds, 'platform.c'],
    dependencies: [support, clfleet_internal],
    link_with: [opencl_support, platform_objects, faults],
    link_args: '-Wl,--wrap=icd_report',
  ),
}

# The library has two cards, whose drivers take different paths, and a CPU. The platform has three
# CPUs that copy, since PoCL can abort if a card runs one kernel over short and long ranges at once.
machines = {
  'soak': {'CLFLEET_CARDS': '1002 3 amd Card;10de 4 nv Card'},
  'soak_platform': {'CLFLEET_CARDS': '', 'CLFLEET_FORCE_COPY': '1'},
}

# PoCL would otherwise compile, and keep, a form of each kernel for every local size. A soak has a
# watchdog in place of a timeout.
foreach name, program : soaks
  test(
    name,
    program,
    suite: ['library', 'soak'],
    env: layered + machines[name] + {
      'CLFLEET_DEVICES': 'all',
      'CLFLEET_PROGRAMS': 'auto',
      'POCL_DEVICES': 'pthread pthread pthread',
      'POCL_WORK_GROUP_SPECIALIZATION': '0',
    },
    depends: cards,
    timeout: 0,
  )
endforeach
