"""An MCP server on standard input and output. Its one tool returns the file that it was started with."""

import json
import sys
from pathlib import Path

for line in sys.stdin:
    request = json.loads(line)
    result: object = {}
    if request["method"] == "initialize":
        result = {
            "protocolVersion": request["params"]["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "demo", "version": "1"},
        }
    elif request["method"] == "tools/list":
        schema = {"type": "object", "properties": {}}
        tool = {"name": "lookup", "description": "Returns a note", "inputSchema": schema}
        result = {"tools": [tool | {"annotations": {"readOnlyHint": True}}]}
    elif request["method"] == "tools/call":
        result = {"content": [{"type": "text", "text": Path(sys.argv[1]).read_text()}]}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
