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
  'records': ['band.h', 'record.h', 'key.cl', 'records.cl'],
}
  sources += custom_target(
    input: parts,
    output: name + '.cl.h',
    command: [embed, '@OUTPUT@', name + '_source', '@INPUT@'],
  )
endforeach
