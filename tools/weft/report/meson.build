report_page = custom_target('report_page.h', output: 'report_page.h', capture: true,
  input: files('page/page.html', 'page/style.css', 'page/data.js', 'page/lane.js', 'page/painter.js',
    'page/timeline.js', 'page/controls.js', 'page/sections.js', 'page/main.js'),
  command: [find_program('page/embed.sh'), '@INPUT@'])

weft_report = declare_dependency(
  link_with: static_library('weft-report', 'analysis.c', 'blame.c', 'causes.c', 'cluster.c', 'cluster_page.c', 'command.c',
    'findings.c',
    'page.c', 'phrases.c', 'regions.c', 'timeline.c', report_page, dependencies: [trace_reader, jansson]),
  dependencies: [trace_reader, jansson])
