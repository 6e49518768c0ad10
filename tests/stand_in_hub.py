"""Just enough of the Hub's HTTP API, on loopback, for the real client to push and load."""

import base64
import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TOKEN = "hf_stand_in"


class StandInHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.branches = {}  # (kind, repository) to {revision: {path: content}}
        self.private = set()
        self.blobs = {}


def commit_hash(files):
    return hashlib.sha1(repr(sorted(files.items())).encode()).hexdigest()


def describe(path, content):
    return {"type": "file", "path": path, "size": len(content), "oid": hashlib.sha1(content).hexdigest()}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, body, status=200, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def missing(self, what):
        self.reply({"error": what}, 404, X_Error_Code=f"{what}NotFound")

    def route(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if path == "/api/validate-yaml":
            return self.reply({})
        if path == "/api/repos/create":
            request = json.loads(body)
            kind, name = request.get("type") or "model", f"{request['organization']}/{request['name']}"
            hub.branches.setdefault((kind, name), {"main": {}})
            if request.get("private") or request.get("visibility") == "private":
                hub.private.add(name)
            return self.reply({"url": f"{hub.url}/{'datasets/' * (kind == 'dataset')}{name}"})
        if path.startswith("/blobs/"):
            hub.blobs[path.removeprefix("/blobs/")] = body
            return self.reply({})
        if path.endswith("/info/lfs/objects/batch"):
            objects = json.loads(body)["objects"]
            uploads = [each | {"actions": {"upload": {"href": f"{hub.url}/blobs/{each['oid']}"}}} for each in objects]
            return self.reply({"objects": uploads})
        found = re.fullmatch(r"(?:/api)?(?:/(model|dataset)s)?/([^/]+/[^/]+)(?:/([^/]+)/([^/]+)/?(.*))?", path)
        kind, name, action, revision, file = found.groups() if found else [None] * 5
        branches = hub.branches.get((kind or "model", name))
        if branches is None or (name in hub.private and self.headers.get("Authorization") != f"Bearer {TOKEN}"):
            return self.missing("Repo")
        if action == "branch":
            branches.setdefault(revision, dict(branches["main"]))
            return self.reply({})
        files = ({commit_hash(each): each for each in branches.values()} | branches).get(revision or "main")
        if files is None:
            return self.missing("Revision")
        return getattr(self, (action or "revision").replace("-", "_"))(name, files, file, body)

    do_GET = do_HEAD = do_POST = do_PUT = route

    def revision(self, name, files, file, body):
        self.reply({"id": name, "sha": commit_hash(files), "siblings": [{"rfilename": path} for path in files]})

    def tree(self, name, files, folder, body):
        prefix = f"{folder}/" if folder else ""
        inside = [path for path in files if path.startswith(prefix)]
        if folder and not inside:
            return self.missing("Entry")
        nested = {path for path in inside if "/" in path.removeprefix(prefix)}
        folders = [{"type": "directory", "path": path, "oid": "0"} for path in {p.rpartition("/")[0] for p in nested}]
        shown = inside if "recursive=true" in self.path.lower() else [path for path in inside if path not in nested]
        return self.reply(folders + [describe(path, files[path]) for path in shown])

    def resolve(self, name, files, file, body):
        if file not in files:
            return self.missing("Entry")
        content, status = files[file], 200
        headers = {"ETag": f'"{hashlib.sha1(content).hexdigest()}"', "X_Repo_Commit": commit_hash(files)}
        if part := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            content, status = content[int(part[1]) : int(part[2] or len(content)) + 1], 206
        return self.reply(content, status, **headers)

    def preupload(self, name, files, file, body):
        paths = [each["path"] for each in json.loads(body)["files"]]
        modes = {path: "lfs" if path.endswith((".parquet", ".safetensors")) else "regular" for path in paths}
        self.reply({"files": [{"path": path, "uploadMode": modes[path], "shouldIgnore": False} for path in paths]})

    def commit(self, name, files, file, body):
        for line in map(json.loads, body.splitlines()):
            change = line["value"]
            if line["key"] == "file":
                files[change["path"]] = base64.b64decode(change["content"])
            elif line["key"] == "lfsFile":
                files[change["path"]] = self.server.blobs[change["oid"]]
        digest = commit_hash(files)
        self.reply({"commitUrl": f"{self.server.url}/{name}/commit/{digest}", "commitOid": digest})
