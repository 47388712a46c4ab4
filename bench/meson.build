shared_module('ceilings', 'ceilings.c', dependencies: [opencl, threads])
shared_module('plain', 'plain.c', dependencies: opencl)
