sources += files(
  'bands.c',
  'components.c',
  'distance.c',
  'label.c',
  'measure.c',
  'seams.c',
  'table.c',
  'totals.c',
)

foreach name, parts : {
  'components': ['band.h', 'runs.h', 'forest.cl', 'components.cl'],
  'distance': ['band.h', 'lines.h', 'distance.cl'],
  'measure': ['band.h', 'record.h', 'key.cl', 'measure.cl'],
}
  sources += custom_target(
    input: parts,
    output: name + '.cl.h',
    command: [embed, '@OUTPUT@', name + '_source', '@INPUT@'],
  )
endforeach
