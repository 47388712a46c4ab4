# With -Dfuzz=true these are libFuzzer programs. Otherwise they are tests, on seeded mutations.
# Each has what it links, and its seeds.
targets = {
  'slice': [clfleet_internal, ['atomics', 'loops']],
  'source': [clfleet_internal, ['definitions', 'includes']],
}
if get_option('command')
  command = declare_dependency(
    sources: files('../../cli/ranks/hand_over.c'),
    include_directories: command_includes,
    link_with: command_objects,
    dependencies: command_dependencies,
  )
  descriptions = declare_dependency(sources: files('described.c'), dependencies: command)
  targets += {
    'imagej': [descriptions, ['hyperstack', 'samples']],
    'netpbm': [command, ['binary', 'bitmap', 'floats', 'text']],
    'npy': [command, ['version1', 'version3']],
    'ome': [descriptions, ['images', 'modulo', 'set']],
    'shaped': [descriptions, ['axes', 'samples']],
  }
endif
foreach name, target : targets
  program = executable(
    'fuzz_' + name,
    name + '.c',
    get_option('fuzz') ? [] : 'mutate.c',
    dependencies: [testing, target[0]],
    link_args: get_option('fuzz') ? '-fsanitize=fuzzer' : [],
  )
  seeds = []
  foreach seed : target[1]
    seeds += files('seeds' / name / seed)
  endforeach
  if not get_option('fuzz')
    test(name, program, args: seeds, suite: ['fuzz', 'quick'], timeout: 300)
  endif
endforeach
