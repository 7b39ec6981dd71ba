"""Seeded repositories so small and so busy that most pairs of branches meet."""

import random
import subprocess

FILE, PROGRAM, LINK, SUBMODULE = "100644", "100755", "120000", "160000"
FOLDERS = ("", "a/", "a/in/", "b/", "c/", "moved/")
NAMES = ("x.py", "y.py", "z.txt", "t", "news.log", 'é "q".py', "caf\udce9", "caf\udce8")
COMMON_LINES = (b"\n", b"}\n", b"    return\n", b"-- a\n", b"++ b\n", b"@@ -1 +1 @@\n", b"\\ c\n")

TEXT = ("edit",) * 8 + ("same_edit", "same_edit", "line_ends", "last_newline")
MOVES = ("edit", "edit", "same_edit", "add", "delete", "rename", "rename", "copy")
EVERYTHING = (
    *TEXT,
    *MOVES,
    *("move_folder", "split_folder", "file_for_folder", "folder_for_file"),
    *("mode", "binary", "link", "submodule", "empty"),
)


class History:
    """A trunk, and branches that leave it or each other. A tree maps paths to (mode, content)."""

    def __init__(self, seed, changes, files, branches, merges=0.0):
        self._random = rng = random.Random(seed)
        self._variety = rng.choice([0.0, 0.5, 0.9])
        self._trees, self._stream = {}, []
        tree = {}
        while len(tree) < files:
            self._put(tree, self._path(), (FILE, self._text(rng.choice([4, 12, 40]))))
        trunk = [self._commit("main", tree)]
        for _ in range(2):
            trunk.append(self._commit("main", self._changed(trunk[-1], changes), trunk[-1]))
        tips = []
        for number in range(branches):
            parents = [rng.choice(tips if tips and rng.random() < 0.1 + merges else trunk)]
            if tips and rng.random() < merges:
                parents.append(rng.choice(tips))
            tips.append(self._commit(f"b{number}", self._changed(parents[0], changes), *parents))

    def write(self, folder, *init_options):
        subprocess.run(
            ["git", "init", "-q", "-b", "main", "--template=", *init_options, folder], check=True
        )
        stream = b"".join(self._stream)
        if "--object-format=sha256" in init_options:
            stream = stream.replace(b"\nM 160000 ", b"\nM 160000 " + b"0" * 24)
        importing = ["git", "-C", folder, "-c", "fastimport.unpackLimit=0", "fast-import"]
        subprocess.run([*importing, "--quiet"], input=stream, check=True)
        return folder

    def _commit(self, branch, tree, *parents):
        self._trees[mark := len(self._trees) + 1] = tree
        head = f"commit refs/heads/{branch}\nmark :{mark}\ncommitter A <a@b> {mark} +0000\ndata 0\n"
        links = zip(("from", "merge"), dict.fromkeys(parents), strict=False)
        head += "".join(f"{word} :{parent}\n" for word, parent in links) + "deleteall\n"
        self._stream.append(head.encode())
        for path, (mode, content) in tree.items():
            name = path.encode(errors="surrogateescape")
            if mode == SUBMODULE:
                self._stream.append(b"M 160000 %040d %s\n" % (len(content) + 1, name))
            else:
                entry = (mode.encode(), name, len(content), content)
                self._stream.append(b"M %s inline %s\ndata %d\n%s\n" % entry)
        return mark

    def _changed(self, parent, changes):
        tree = dict(self._trees[parent])
        for change in self._random.choices(changes, k=self._random.randint(1, 3)):
            path = self._random.choice(list(tree)) if tree else self._path()
            getattr(self, f"_{change}")(tree, path, *tree.get(path, (FILE, b"")))
        return tree

    def _path(self):
        names = NAMES if self._random.random() < 0.2 else NAMES[:-2]
        return self._random.choice(FOLDERS) + self._random.choice(names)

    def _text(self, count, rng=None):
        rng = rng or self._random
        return b"".join(
            b"value = %d\n" % rng.randrange(10**6)
            if rng.random() < self._variety
            else rng.choice(COMMON_LINES)
            for _ in range(count)
        )

    def _edited(self, content, rng):
        lines = content.splitlines(keepends=True)
        for _ in range(rng.randint(1, 2)):
            at = rng.randint(0, len(lines))
            new = self._text(rng.choice([0, 1, 1, 2, 5]), rng)
            lines[at : at + rng.choice([0, 0, 1, 1, 3])] = new.splitlines(keepends=True)
        return b"".join(lines)

    def _put(self, tree, path, entry):
        for other in list(tree):
            if other.startswith(path + "/") or path.startswith(other + "/"):
                del tree[other]
        tree[path] = entry

    def _edit(self, tree, path, mode, content):
        tree[path] = mode, self._edited(content, self._random)

    def _same_edit(self, tree, path, mode, content):
        tree[path] = mode, self._edited(content, random.Random(self._random.randrange(2)))

    def _line_ends(self, tree, path, mode, content):
        tree[path] = mode, content.replace(b"\n", b"\r\n", self._random.choice([1, -1]))

    def _last_newline(self, tree, path, mode, content):
        tree[path] = mode, content[:-1] if content.endswith(b"\n") else content + b"\n"

    def _add(self, tree, *_):
        self._put(tree, self._path(), (FILE, self._random.choice([b"new\n", self._text(6)])))

    def _delete(self, tree, path, *_):
        tree.pop(path, None)

    def _copy(self, tree, path, mode, content):
        for _ in range(self._random.choice([0, 0, 1, 3])):
            content = self._edited(content, self._random)
        self._put(tree, self._path(), (mode, content))

    def _rename(self, tree, path, mode, content):
        self._delete(tree, path)
        for _ in range(self._random.choice([1, 1, 1, 2])):
            self._copy(tree, path, mode, content)

    def _move_folder(self, tree, path, *_, homes=1):
        folder, targets = path.rpartition("/")[0] + "/", self._random.sample(FOLDERS, homes)
        moved = {old: tree.pop(old) for old in list(tree) if old.startswith(folder)}
        for number, (old, entry) in enumerate(moved.items()):
            self._put(tree, targets[number % homes] + old.removeprefix(folder), entry)

    def _split_folder(self, tree, path, *_):
        self._move_folder(tree, path, homes=2)

    def _file_for_folder(self, tree, path, mode, content):
        self._put(tree, path.rpartition("/")[0] or "moved", (mode, content))

    def _folder_for_file(self, tree, path, mode, content):
        self._put(tree, path + "/inner", (mode, content))

    def _mode(self, tree, path, mode, content):
        tree[path] = FILE if mode == PROGRAM else PROGRAM, content

    def _binary(self, tree, path, mode, content):
        tree[path] = mode, content + b"\0\n"

    def _link(self, tree, path, _, content):
        tree[path] = LINK, content

    def _submodule(self, tree, path, *_):
        self._put(tree, self._random.choice([path, "lib"]), (SUBMODULE, self._text(1)))

    def _empty(self, tree, path, *_):
        self._put(tree, self._random.choice([path, self._path()]), (FILE, b""))
