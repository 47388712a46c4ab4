# pip sets the option `python`. A development build has the glue too, so that it is checked.
glue = static_library(
  'glue',
  ['convert.c', 'exchange.c', 'glue.c', 'pool.c', 'transpose.c'],
  dependencies: [clfleet_internal],
  gnu_symbol_visibility: 'hidden',
)
python_headers = dependency('python3', required: false, include_type: 'system')
if get_option('development') and python_headers.found()
  static_library('atomic', 'atomic.c', dependencies: python_headers)
endif

if get_option('python') and meson.version().version_compare('>= 1.3')
  python = import('python').find_installation(modules: ['cffi'], pure: false)
  include_folder = meson.project_source_root() / 'include'
  native = custom_target(
    input: ['bind.py', 'exchange.h', 'glue.h', 'pool.h', 'transpose.h', 'convert.h'],
    output: '_native.c',
    command: [python, '@INPUT0@', '@OUTPUT@', include_folder, '@INPUT1@', '@INPUT2@', '@INPUT3@', '@INPUT4@', '@INPUT5@'],
    depend_files: public_headers,
  )
  # The library goes inside the module, and stays apart from any other copy in the process.
  python.extension_module(
    '_native',
    native,
    include_directories: public_includes,
    link_with: glue,
    link_whole: get_option('system_loader') ? [] : private_loader,
    link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
    link_depends: 'exports.map',
    c_args: '-w',
    limited_api: '3.11',
    subdir: 'clfleet',
    install: true,
    install_tag: 'python-runtime',
  )
  python.extension_module(
    '_atomic',
    'atomic.c',
    limited_api: '3.11',
    subdir: 'clfleet',
    install: true,
    install_tag: 'python-runtime',
  )
  install_subdir(
    'clfleet',
    install_dir: python.get_install_dir(),
    exclude_directories: '__pycache__',
    install_tag: 'python-runtime',
  )
elif get_option('python')
  error('The Python package needs Meson 1.3. `pip install .` brings its own.')
endif
