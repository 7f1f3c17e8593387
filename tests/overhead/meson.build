# The command has one thread, so TSan has nothing to find in it.
if not have_overhead or get_option('b_sanitize') == 'thread'
  subdir_done()
endif

overhead_harness = static_library('overhead-harness', 'harness.c', dependencies: [overhead_deps, test_support])
foreach name : ['estimates', 'tables', 'command', 'traces']
  test('overhead-' + name,
    executable('overhead-' + name, name + '.c', link_with: overhead_harness,
      dependencies: [weft_overhead, test_support]),
    suite: 'overhead', env: test_env + {'TOOL': weft_tool.full_path()}, depends: weft_tool, timeout: 120)
endforeach
