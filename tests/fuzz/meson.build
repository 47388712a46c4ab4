# With -Dfuzz=true these are libFuzzer programs. Otherwise they are tests, on seeded mutations.
targets = {
  'npy': [
    files('npy.c', '../../cli/failure.c', '../../cli/files/npy_header.c'),
    files('seeds/npy/version1', 'seeds/npy/version3'),
  ],
  'source': [files('source.c'), files('seeds/source/definitions', 'seeds/source/includes')],
}
foreach name, target : targets
  program = executable(
    'fuzz_' + name,
    target[0],
    get_option('fuzz') ? [] : 'mutate.c',
    include_directories: include_directories('../../cli'),
    dependencies: [testing, clfleet_internal, dependency('glib-2.0', include_type: 'system')],
    link_args: get_option('fuzz') ? '-fsanitize=fuzzer' : [],
  )
  if not get_option('fuzz')
    test(name, program, args: target[1], suite: 'fuzz', timeout: 300)
  endif
endforeach
