sources += files(
  'blocking.c',
  'launch.c',
  'paneling.c',
  'problem.c',
  'task.c',
  'tiles.c',
)

foreach shape : ['cpu', 'gpu', 'plain']
  sources += custom_target(
    input: ['frame.h', '../vectors.cl', 'product.cl', shape + '.cl'],
    output: 'product_' + shape + '.cl.h',
    command: [embed, '@OUTPUT@', 'product_' + shape + '_source', '@INPUT@'],
  )
endforeach
