"""The programs that call vac on an agent's behalf: a coding agent's hook, and an MCP client."""
