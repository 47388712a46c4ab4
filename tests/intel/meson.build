program = executable('test_intel_driver', 'test_intel_driver.c', dependencies: [support, clfleet])

# Coffee Lake's driver is one that aborts if wraps overlap, and Tiger Lake has no f64.
foreach product, features : {'cfl': 'f64', 'tgllp': 'no-f64'}
  test(
    'intel_' + product,
    find_program('without_gpu.sh'),
    args: [meson.current_build_dir() / 'driver', product, program, features],
    suite: 'intel',
    timeout: 1200,
    priority: 1,
  )
endforeach
