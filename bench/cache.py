"""Generated files under build/bench/inputs, named after the code that made them so that none is ever stale."""

import hashlib
import inspect
import re
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from bench import BUILD

CACHE = BUILD / "bench" / "inputs"


def fingerprint(function: Callable[..., object]) -> str:
    """Covers the function's text, and the functions and constants of its module that it names, at any depth."""
    module = vars(inspect.getmodule(function))
    texts: dict[str, str] = {}
    waiting = [function.__name__]
    while waiting:
        name = waiting.pop()
        value = module.get(name)
        if name in texts:
            continue
        if inspect.isfunction(value) and value.__module__ == function.__module__:
            texts[name] = inspect.getsource(value)
            waiting += re.findall(r"\w+", texts[name])
        elif name.isupper() and value is not None:
            texts[name] = repr(value)
    return hashlib.sha256(repr(sorted(texts.items())).encode()).hexdigest()[:12]


def folder_for(function: Callable[..., object], parent: Path = CACHE) -> Path:
    """Removes what an earlier version of the function made."""
    folder = parent / f"{function.__name__}-{fingerprint(function)}"
    if not folder.exists():
        for stale in parent.glob(f"{function.__name__}-*"):
            shutil.rmtree(stale)
        folder.mkdir(parents=True)
    return folder


def write_whole(path: Path, chunks: Iterable[bytes]) -> None:
    partial = path.with_suffix(".partial")
    with partial.open("wb", buffering=1 << 20) as file:
        file.writelines(chunks)
    partial.rename(path)
