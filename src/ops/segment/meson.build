sources += files(
  'bands.c',
  'basins.c',
  'blocks.c',
  'components.c',
  'distance.c',
  'flood.c',
  'forest.c',
  'label.c',
  'measure.c',
  'panels.c',
  'seams.c',
  'shard.c',
  'table.c',
  'totals.c',
  'transform.c',
  'watershed.c',
)

foreach name, parts : {
  'basins': [
    'band.h',
    'block.h',
    'counts.h',
    'ridge.h',
    'key.cl',
    'forest.cl',
    'patch.cl',
    'basins.cl',
  ],
  'components': ['band.h', 'counts.h', 'runs.h', 'forest.cl', 'components.cl'],
  'distance': ['band.h', 'lines.h', 'distance.cl'],
  'records': ['band.h', 'record.h', 'key.cl', 'patch.cl', 'records.cl'],
}
  sources += custom_target(
    input: parts,
    output: name + '.cl.h',
    command: [embed, '@OUTPUT@', name + '_source', '@INPUT@'],
  )
endforeach
