sources += files(
  'along.c',
  'binning.c',
  'blocks.c',
  'columns.c',
  'edges.c',
  'exact.c',
  'histogram.c',
  'keys.c',
  'nodes.c',
  'operator.c',
  'summarize.c',
  'summary.c',
  'summarizer.c',
)

columns = files('layout.h', 'columns.cl')
foreach name, parts : {
  'along': ['layout.h', 'along.cl'],
  'histogram': [columns, 'counting.cl', 'histogram.cl'],
  'layout': 'layout.h',
  'ranges': [columns, 'counting.cl', 'ranges.cl'],
  'summary': [columns, 'record.cl', 'integers.cl', 'reals.cl', 'summary.cl'],
  'tree': 'tree.cl',
}
  sources += custom_target(
    input: parts,
    output: name + '.cl.h',
    command: [embed, '@OUTPUT@', name + '_source', '@INPUT@'],
  )
endforeach
