foreach name : ['binomial', 'blocks', 'blur', 'heat', 'mandelbrot', 'segment', 'stencil']
  executable(name, name + '.c', dependencies: [clfleet, threads])
endforeach
