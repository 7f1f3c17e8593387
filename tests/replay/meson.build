# Only the simulator has threads for TSan to check.
single_threaded = get_option('b_sanitize') == 'thread' ? [] : ['bound', 'machine', 'command', 'metering', 'network']
if not glib.found()
  subdir_done()
endif

replay_stage = declare_dependency(
  link_with: static_library('replay-stage', 'stage.c', 'tool.c', dependencies: [weft_replay, test_support]),
  dependencies: [weft_replay, test_support])
replay_plugin = shared_module('replay-fifo', '../../examples/fifo.c', include_directories: public_include,
  dependencies: threads)
foreach name : ['simulator'] + single_threaded
  test('replay-' + name, executable('replay-' + name, name + '.c', dependencies: replay_stage,
      c_args: '-DHAVE_REPORT=@0@'.format(have_report.to_int())),
    suite: 'replay', env: test_env + {'TOOL': weft_tool.full_path(), 'PLUGIN': replay_plugin.full_path()},
    depends: [weft_tool, replay_plugin], timeout: 120)
endforeach
