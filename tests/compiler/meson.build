executable('server', 'server.c', dependencies: opencl)
shared_library(
  'relay',
  ['relay.c', '../layer/layer.c'],
  include_directories: include_directories('..'),
  dependencies: headers,
  gnu_symbol_visibility: 'hidden',
)
