foreach name : ['shapes', 'machine', 'launcher', 'sharing', 'summary', 'validators']
  test(name, executable('unit-' + name, name + '.c', dependencies: [weft_internal, test_support]),
    suite: 'unit', env: test_env, timeout: 120)
endforeach

test('regions',
  executable('unit-regions', 'regions.c', '../faults/inject.c', link_args: wrap_args,
    dependencies: [weft_internal, test_support]),
  suite: 'unit', env: test_env, timeout: 120)

test('sleeping',
  executable('unit-sleeping', 'sleeping.c', link_args: '-Wl,--wrap=syscall', dependencies: [weft_internal, test_support]),
  suite: 'unit', env: test_env, timeout: 120)
