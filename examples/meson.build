foreach name : ['binomial', 'blur', 'mandelbrot', 'stencil']
  executable(name, name + '.c', dependencies: clfleet)
endforeach
