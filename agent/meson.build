agent_dependencies = [report]
agent = declare_dependency(
  link_with: static_library(
    'agent',
    run_command(c_files, '*.c add/*.c gate/*.c mcp/*.c model/*.c sandbox/*.c', check: true).stdout().split(),
    dependencies: agent_dependencies,
  ),
  dependencies: agent_dependencies,
)
