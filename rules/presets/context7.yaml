# The Context7 documentation server, under whatever name it is registered.
tools:
  allow: ['mcp__*context7*']
