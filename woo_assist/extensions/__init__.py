"""Tools from outside the console: WordPress abilities and MCP servers."""
