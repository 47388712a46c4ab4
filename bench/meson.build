shared_module('ceilings', 'ceilings.c', dependencies: [opencl, threads])
shared_module('plain', 'plain.c', dependencies: opencl)
executable('simulated', 'simulated.c', simulation, dependencies: [testing, clfleet_internal])
