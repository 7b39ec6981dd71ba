"""An npm registry, a Cargo index and a Go proxy on loopback, with packages that really install."""

import base64
import hashlib
import io
import json
import re
import tarfile

from tests.fakes.registry import Server, days_ago, zipped


def tarred(files):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as opened:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text.encode())
            opened.addfile(entry, io.BytesIO(text.encode()))
    return archive.getvalue()


class NpmRegistry(Server):
    def __init__(self):
        super().__init__()
        self._documents = {}

    def release(self, name, version, age_days=30, yanked=False, latest=True, **fields):
        manifest = {"name": name, "version": version, **fields}
        archive = tarred({"package/package.json": json.dumps(manifest)})
        path = f"/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"
        self.serve(path, archive)
        manifest["dist"] = {
            "tarball": self.url + path,
            "shasum": hashlib.sha1(archive).hexdigest(),
            "integrity": "sha512-" + base64.b64encode(hashlib.sha512(archive).digest()).decode(),
        }
        document = self._documents.setdefault(name, {"name": name, "versions": {}, "time": {}})
        document["versions"][version] = manifest | ({"deprecated": "Broken"} if yanked else {})
        document["time"][version] = days_ago(age_days)
        if latest:
            document["dist-tags"] = {"latest": version}
        self.serve(f"/{name}", json.dumps(document), "application/json")


class CargoRegistry(Server):
    """Names have four letters or more. Without `dated`, only its API has the dates."""

    def __init__(self, dated=True):
        super().__init__()
        self._dated, self._lines, self._dates = dated, {}, {}
        self.serve("/config.json", json.dumps({"dl": self.url + "/crates", "api": self.url}))

    def release(self, name, version, age_days=30, yanked=False):
        top = f"{name}-{version}"
        manifest = f'[package]\nname = "{name}"\nversion = "{version}"\n'
        archive = tarred({f"{top}/Cargo.toml": manifest, f"{top}/src/lib.rs": ""})
        self.serve(f"/crates/{name}/{version}/download", archive)
        entry = {"name": name, "vers": version, "deps": [], "features": {}, "yanked": yanked}
        entry["cksum"] = hashlib.sha256(archive).hexdigest()
        if self._dated:
            entry["pubtime"] = days_ago(age_days)
        self._lines.setdefault(name, []).append(json.dumps(entry) + "\n")
        self._dates.setdefault(name, []).append({"num": version, "created_at": days_ago(age_days)})
        self.serve(f"/{name[:2]}/{name[2:4]}/{name}", "".join(self._lines[name]))
        self.serve(f"/api/v1/crates/{name}", json.dumps({"versions": self._dates[name]}))


class GoProxy(Server):
    def __init__(self):
        super().__init__()
        self._versions = {}

    def release(self, name, version, age_days=30, directives="go 1.21"):
        path = "/" + re.sub("[A-Z]", lambda capital: "!" + capital[0].lower(), name) + "/@v"
        go_mod, top = f"module {name}\n\n{directives}\n", f"{name}@v{version}"
        info = {"Version": f"v{version}", "Time": days_ago(age_days)}
        self._versions.setdefault(name, []).append(f"v{version}\n")
        self.serve(f"{path}/list", "".join(self._versions[name]))
        self.serve(f"{path}/v{version}.info", json.dumps(info))
        self.serve(f"{path}/v{version}.mod", go_mod)
        files = {f"{top}/go.mod": go_mod, f"{top}/lib.go": f"package lib // {version}\n"}
        self.serve(f"{path}/v{version}.zip", zipped(files))
