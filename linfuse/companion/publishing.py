"""Moving a finished build into place, touching only files that a build wrote."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_MANIFEST = ".linfuse-files"


def refuse_to_overwrite(out: Path, names: Iterable[str]) -> None:
    """Raise ValueError if one of these files is in the way and is not ours."""
    ours = _written(out)
    for name in names:
        blocked = [p for p in (out / name).parents if p.exists() and not p.is_dir()]
        if blocked or ((out / name).exists() and name not in ours):
            raise ValueError(
                f"{(blocked or [out / name])[0]} was not written by linfuse. Move it, or "
                "choose another folder with --out."
            )


def publish(finished: Path, out: Path) -> None:
    """Replace the last build in `out` with the files in `finished`."""
    new = {
        path.relative_to(finished).as_posix() for path in finished.rglob("*") if path.is_file()
    }
    refuse_to_overwrite(out, new)
    old = _written(out)
    # List both first, so that an interruption leaves no file unaccounted for.
    _record(out, old | new)
    for name in new:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (finished / name).replace(out / name)
    for name in old - new:
        (out / name).unlink(missing_ok=True)
        with suppress(OSError):
            (out / name).parent.rmdir()
    _record(out, new)


def _written(out: Path) -> set[str]:
    manifest = out / _MANIFEST
    names = manifest.read_text(encoding="utf-8").splitlines() if manifest.exists() else []
    return {name for name in names if out.resolve() in (out / name).resolve().parents}


def _record(out: Path, names: set[str]) -> None:
    (out / _MANIFEST).write_text("\n".join(sorted(names)), encoding="utf-8")
