shared_module('ceilings', 'ceilings.c', dependencies: [opencl, threads])
