"""vac's MCP server on stdio, set up by VAC_DELIVERY, VAC_MIN_BYTES and VAC_MIN_LINES.

The root is the folder `workspace`. Any option of `vac mcp`, such as `-C DIR`, may follow.
"""

import sys

from vac.cli import main

if __name__ == "__main__":
    sys.exit(main(["mcp", "-C", "workspace", *sys.argv[1:]]))
