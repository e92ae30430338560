"""Stands in for a Qdrant server: the REST routes that codir calls, over qdrant-client's local mode.

Requests are parsed with the client's models, which are generated from the server's OpenAPI spec.
Like a server in strict mode, it refuses a filter on a field that has no index.
"""

import json
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from pydantic_core import to_jsonable_python
from qdrant_client import QdrantClient, models
from qdrant_client.local import payload_filters

# Local mode builds no indexes. This is the tokenizer that codir's full-text index is created with.
payload_filters.unindexed_text_tokens = str.split

DONE = {"operation_id": 0, "status": "completed"}


def filtered_fields(node, prefix=""):
    if isinstance(node, list):
        return {field for item in node for field in filtered_fields(item, prefix)}
    if not isinstance(node, dict):
        return set()
    if "nested" in node:
        return filtered_fields(node["nested"]["filter"], f"{prefix}{node['nested']['key']}.")
    return {prefix + node["key"]} if "key" in node else filtered_fields([*node.values()], prefix)


class StandIn:
    def __init__(self, key=None):
        self.key = key
        self.local = QdrantClient(":memory:")
        self.created = {}
        self.indexed = defaultdict(dict)  # By collection, each field's schema.
        self.takes_writes = True
        self.port = 0
        self._turn = threading.Lock()
        self.start()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def start(self):
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def handle_any(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"] or 0)) or "{}")
                with stand_in._turn:
                    status, result = stand_in._answer(self, body)
                outcome = "ok" if status == 200 else {"error": result}
                answer = {"result": to_jsonable_python(result), "status": outcome, "time": 0}
                self.send_response(status)
                self.end_headers()
                self.wfile.write(json.dumps(answer).encode())

            do_GET = do_PUT = do_POST = do_DELETE = handle_any

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, request, body):
        if request.headers["api-key"] != self.key:
            return 401, "Invalid API key"
        _, _, name, *rest = urlsplit(request.path).path.split("/")
        route, local = (request.command, "/".join(rest)), self.local
        if route == ("GET", "exists"):
            return 200, {"exists": local.collection_exists(name)}
        if route == ("DELETE", ""):
            self.indexed.pop(name, None)
            return 200, local.delete_collection(name)
        if route == ("PUT", ""):
            self.created[name] = models.CreateCollection(**body)
            return 200, local.create_collection(name, self.created[name].vectors)
        if not local.collection_exists(name):
            return 404, f"Collection {name} doesn't exist"
        if unindexed := filtered_fields(body.get("filter")) - self.indexed[name].keys():
            return 400, f"Index required but not found for {unindexed}"
        if route in [("PUT", "points"), ("POST", "points/delete")] and not self.takes_writes:
            return 500, "No space left on device"
        return 200, self._on_points(name, route[1], body)

    def _on_points(self, name, route, body):
        match route:
            case "index":
                ask = models.CreateFieldIndex(**body)
                self.indexed[name][ask.field_name] = ask.field_schema
                return DONE
            case "points" if "ids" in body:
                return self.local.retrieve(name, models.PointRequest(**body).ids)
            case "points":
                return self.local.upsert(name, models.PointsList(**body).points)
            case "points/delete":
                return self.local.delete(name, models.PointIdsList(**body))
            case "points/count":
                return self.local.count(name, models.CountRequest(**body).filter)
            case "facet":
                ask = models.FacetRequest(**body)
                return self.local.facet(name, ask.key, ask.filter, ask.limit)
            case "points/scroll":
                ask = models.ScrollRequest(**body)
                points, following = self.local.scroll(
                    name, ask.filter, ask.limit, offset=ask.offset, with_payload=ask.with_payload
                )
                return {"points": points, "next_page_offset": following}
        ask = models.QueryRequest(**body)
        return self.local.query_points(
            name, ask.query, query_filter=ask.filter, limit=ask.limit, with_payload=ask.with_payload
        )
