sources += files(
  'blocking.c',
  'blocking_cpu.c',
  'blocking_gpu.c',
  'by_terms.c',
  'launch.c',
  'paneling.c',
  'passes.c',
  'problem.c',
  'task.c',
  'tiles.c',
)

foreach name, parts : {
  'cpu': ['fold.cl', 'cpu.cl'],
  'cpu_thin': ['fold.cl', 'cpu_thin.cl'],
  'gpu': ['fold_gpu.cl', 'gpu.cl'],
  'gpu_thin': ['fold_gpu.cl', 'slices.cl', 'gpu_thin.cl'],
  'mma': ['fold_gpu.cl', 'slices.cl', 'mma.cl'],
  'plain': ['fold.cl', 'plain.cl'],
}
  sources += custom_target(
    input: ['frame.h', '../vectors.cl', 'product.cl'] + parts,
    output: 'product_' + name + '.cl.h',
    command: [embed, '@OUTPUT@', 'product_' + name + '_source', '@INPUT@'],
  )
endforeach
