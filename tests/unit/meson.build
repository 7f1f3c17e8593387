foreach name : ['shapes', 'regions', 'machine', 'launcher', 'sharing', 'validators']
  test(name, executable('unit-' + name, name + '.c', dependencies: [weft_internal, test_support]),
    suite: 'unit', env: test_env, timeout: 120)
endforeach
