weft_export = declare_dependency(
  link_with: static_library('weft-export', 'command.c', 'csv.c', 'dot.c', 'paje.c', 'perfetto.c', 'quoter.c',
    dependencies: [trace_reader, jansson, libcsv]),
  dependencies: [trace_reader, jansson, libcsv])
