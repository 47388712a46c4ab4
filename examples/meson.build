foreach name : ['binomial', 'blocks', 'blur', 'heat', 'mandelbrot', 'minimum', 'segment', 'stencil']
  executable(name, name + '.c', dependencies: [clfleet, threads])
endforeach

if mpi.found()
  executable('parts', 'parts.c', dependencies: clfleet_mpi)
endif
