"""A digest of everything that can change what a job returns.

A notebook's functions are followed through the globals that they use, and linfuse through its
source, one definition at a time. Comments, docstrings, layout and the wording of linfuse's
errors and warnings do not count. Installed libraries count by name alone, so that another
version finds the same results. Any other code has no digest.
"""

import ast
import dis
import hashlib
import inspect
import linecache
import pkgutil
import sys
import sysconfig
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from importlib.util import find_spec, resolve_name
from itertools import takewhile
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

# Processors disagree in the last bits of a computed constant, such as a geometric grid.
_BITS = 36
_WHOLE = "*"
# Methods that only show an object.
_SHOWING = ("plot", "__repr__", "_repr_html_")
_STARTED = time.time()
# The package, and a notebook.
_OURS = ("linfuse", "__main__")
# These can run code that no source names.
_LOADERS = {"importlib", "runpy", "sys", "__import__", "eval", "exec", "globals"}
_LOADERS |= {"pickle", "_pickle", "cloudpickle", "dill", "joblib"}


class OutsideCode(Exception):
    """A job reaches code that is not the notebook's, linfuse's or an installed library's."""


def fingerprint(*values: object) -> str:
    """Return the digest of these functions and values.

    Raise OutsideCode if they reach such code, and TypeError for a value that has no digest.
    """
    digest = _Digest()
    digest.value(values, "the job")
    return digest.hash.hexdigest()


class _Digest:
    def __init__(self) -> None:
        self.hash = hashlib.sha256()
        self._seen: list[object] = []

    def add(self, *parts: object) -> None:
        self.hash.update(ascii(parts).encode())

    def value(self, value: Any, name: str) -> None:
        _refuse_outside(_module_of(value))
        if value is None or isinstance(value, str | bytes | int | range):
            self.add(str(value) if isinstance(value, str) else value)
        elif isinstance(value, float | np.generic | np.ndarray):
            self._array(np.asarray(value), name)
        elif isinstance(value, pd.DataFrame | pd.Series):
            table = pd.DataFrame(value)
            # Text has another type in each version of pandas.
            kinds = [
                getattr(t, "categories", t.kind in "fiub" and t.name) for t in table.dtypes
            ]
            self.value([table.to_dict("split"), kinds], name)
        elif isinstance(value, pd.Index):
            self.value(value.tolist(), name)
        elif isinstance(value, defaultdict):
            self.value([dict(value), value.default_factory], name)
        elif isinstance(value, Mapping | list | tuple | set | frozenset):
            items = sorted(value) if isinstance(value, set | frozenset) else value
            self.add(type(value).__name__, len(value), getattr(value, "_fields", ()))
            for item in value.items() if isinstance(value, Mapping) else items:
                self.value(item, name)
        elif isinstance(value, Path):
            found = value.rglob("[!.]*") if value.is_dir() else [value]
            files = {
                file.relative_to(value).as_posix(): file for file in found if file.is_file()
            }
            for place, file in sorted(files.items()):
                self.add(place, hashlib.sha256(file.read_bytes()).digest())
        elif isinstance(value, ModuleType):
            self._imported(value.__name__, _WHOLE)
        elif isinstance(value, np.ufunc):
            self.add(value.__name__)
        elif isinstance(value, FunctionType) and _is_ours(value.__globals__["__name__"]):
            self._function(value)
        elif _is_importable(value):
            self._imported(value.__module__, value.__qualname__)
        else:
            raise TypeError(
                f"A job uses {name}, whose {type(value).__name__} cannot be compared with an "
                "earlier run's. Make it inside a function, or use numbers, text and arrays."
            )

    def _array(self, array: Any, name: str) -> None:
        if array.dtype.kind == "f":
            fraction, exponent = np.frexp(array.astype(float))
            rounded = np.ldexp(np.round(fraction * 2**_BITS), exponent - _BITS)
            self.add(array.dtype.name, array.shape)
            self.hash.update(np.where(np.isnan(rounded), np.nan, rounded).tobytes())
        elif array.dtype.kind == "O" or not array.ndim:
            self.value(array.tolist(), name)
        else:
            self.add(array.dtype.name, array.tolist())

    def _is_new(self, thing: object) -> bool:
        if thing in self._seen:
            self.add("again", self._seen.index(thing))
            return False
        self._seen.append(thing)
        return True

    def _function(self, function: FunctionType) -> None:
        code, module = function.__code__, function.__globals__["__name__"]
        if module.partition(".")[0] == "linfuse" and _is_importable(function):
            return self._imported(module, function.__name__)
        if not self._is_new(function):
            return None
        for loader in _LOADERS.intersection(_globals(code)):
            raise OutsideCode(loader)
        for node in _nodes_of(code):
            self._code(node, module)
        used = {n: function.__globals__[n] for n in _globals(code) if n in function.__globals__}
        used |= zip(
            code.co_freevars, (cell.cell_contents for cell in function.__closure__ or ())
        )
        used["a default"] = function.__defaults__, function.__kwdefaults__, vars(function)
        for name in sorted(used):
            self.value(used[name], name)

    def _code(self, node: ast.AST, module: str) -> None:
        self.add(_outline(node))
        for inner in ast.walk(node):
            for _, source, name in _imports(inner, module):
                if module == "__main__":
                    _refuse_outside(source)
                self._imported(source, name)

    def _imported(self, module: str, name: str) -> None:
        """Add a module's definition of a name, with all that it refers to."""
        # The store only hands results on, so it counts by name as a library does.
        if not _is_ours(module) or module.startswith("linfuse.store."):
            # A library's private modules move between its versions.
            public = takewhile(lambda part: part[0] != "_", module.lstrip("_").split("."))
            return self.add(*public, name)
        if not self._is_new((module, name)):
            return None
        loaded = import_module(module)
        for part in pkgutil.iter_modules(getattr(loaded, "__path__", [])):
            if name in (part.name, _WHOLE) and part.name != "__main__":
                self._imported(f"{module}.{part.name}", _WHOLE)
                if name != _WHOLE:
                    return None
        if isinstance(folder := getattr(loaded, name, None), Path):
            self.value(folder, name)
        for statement in _statements(loaded):
            for bound, source, original in _imports(statement, module):
                if name in (bound, _WHOLE) or bound == _WHOLE:
                    self._imported(source, name if bound == _WHOLE else original)
            if _is_needed(statement, name) and self._is_new(statement):
                self._code(statement, module)
                used = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
                for other in sorted(used):
                    self._imported(module, other)


def _module_of(value: Any) -> str:
    """Return the module that defines a function or a class, or else the value's class."""
    if isinstance(value, ModuleType):
        return value.__name__
    return getattr(value, "__module__", None) or type(value).__module__


def _refuse_outside(module: str) -> None:
    """Such code can be reloaded, configured or registered in ways that no key would see."""
    top = module.partition(".")[0]
    if top in _LOADERS or not (_is_ours(top) or _is_installed(top)):
        raise OutsideCode(module)


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] in _OURS


def _is_installed(package: str) -> bool:
    """Say whether a package lies wholly among Python's own files or its libraries."""
    loaded = sys.modules.get(package)
    spec = getattr(loaded, "__spec__", None) if loaded else find_spec(package)
    if spec is None:
        return False
    if spec.origin in ("built-in", "frozen"):
        return True
    places = map(Path, spec.submodule_search_locations or [spec.origin or ""])
    return all(
        {"site-packages", "dist-packages"} & set(place.parts) or _is_in_python(place)
        for place in places
    )


def _is_in_python(place: Path) -> bool:
    own = Path(sysconfig.get_path("stdlib"))
    # Windows keeps Python's compiled modules beside the others.
    return place.is_relative_to(own) or place.is_relative_to(own.with_name("DLLs"))


def _is_importable(value: Any) -> bool:
    module, name = getattr(value, "__module__", ""), getattr(value, "__qualname__", "")
    return module != "__main__" and getattr(sys.modules.get(module), name, None) is value


def _statements(module: ModuleType) -> list[ast.stmt]:
    path = Path(inspect.getfile(module))
    # Results of the old code, which is still loaded, would be kept under the new code's key.
    if _STARTED < path.stat().st_mtime <= time.time():
        raise RuntimeError(f"{path} has changed since the imports ran. Restart the kernel.")
    return _without_wording(path.read_bytes()).body


@cache
def _without_wording(source: bytes) -> ast.Module:
    """Parse one of linfuse's modules, without its messages and its display methods."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.ClassDef):
            node.body = [
                part for part in node.body if getattr(part, "name", "") not in _SHOWING
            ]
        elif isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
            node.exc.args = []
        elif isinstance(node, ast.Call) and ast.unparse(node.func) == "warnings.warn":
            node.args = node.args[1:]
    return tree


def _nodes_of(code: CodeType) -> list[ast.AST]:
    """Return a function's definition. Lambdas that share a line cannot be told apart."""
    nodes: list[ast.AST] = [
        node
        for node in ast.walk(ast.parse("".join(linecache.getlines(code.co_filename))))
        if isinstance(node, ast.FunctionDef | ast.Lambda)
        and min(n.lineno for n in (node, *getattr(node, "decorator_list", ())))
        == code.co_firstlineno
    ]
    if not nodes:
        raise TypeError(f"A job uses {code.co_name}, whose source cannot be found.")
    return nodes


def _globals(code: CodeType) -> Iterator[str]:
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield step.argval
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _globals(inner)


def _imports(node: ast.AST, module: str) -> Iterator[tuple[str, str, str]]:
    """Yield each name that an import binds, the module that it is from, and its name there."""
    if isinstance(node, ast.Import):
        for alias in node.names:
            yield alias.asname or alias.name.partition(".")[0], alias.name, _WHOLE
    elif isinstance(node, ast.ImportFrom):
        package = sys.modules[module].__package__ if node.level else None
        source = resolve_name("." * node.level + (node.module or ""), package)
        for alias in node.names:
            yield alias.asname or alias.name, source, alias.name


def _is_needed(statement: ast.stmt, name: str) -> bool:
    if isinstance(statement, ast.Import | ast.ImportFrom) or _is_text(statement):
        return False
    bound = {statement.name} if isinstance(statement, ast.FunctionDef | ast.ClassDef) else set()
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        parts = [node for target in targets for node in ast.walk(target)]
        if not any(isinstance(node, ast.Subscript | ast.Attribute) for node in parts):
            bound = {node.id for node in parts if isinstance(node, ast.Name)}
    # A statement that defines nothing is there for its effect, on who knows what.
    return name == _WHOLE or name in bound or not bound


def _is_text(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _outline(node: object) -> object:
    """Like `ast.dump`, but without docstrings, and the same under every Python."""
    if isinstance(node, ast.Constant):
        return [node.value]
    if isinstance(node, ast.JoinedStr):
        return ["f", *(_outline(v) for v in node.values if getattr(v, "value", 0) != "")]
    if isinstance(node, list):
        return [_outline(item) for item in node if not _is_text(item)]
    if not isinstance(node, ast.AST):
        return node
    fields = ((name, _outline(value)) for name, value in ast.iter_fields(node))
    return type(node).__name__, sorted((n, v) for n, v in fields if v not in (None, []))
