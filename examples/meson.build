foreach name : ['binomial', 'blocks', 'blur', 'heat', 'mandelbrot', 'minimum', 'segment', 'stencil']
  executable(name, name + '.c', dependencies: [clfleet, threads])
endforeach

executable('plain', 'plain.c', dependencies: opencl)

if mpi.found()
  executable('parts', 'parts.c', dependencies: clfleet_mpi)
endif
