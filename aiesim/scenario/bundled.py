"""The scenarios that come with aiesim."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
CONFIGS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


def bundled() -> dict[str, Path]:
    """Each file by its name, which is its path under configs/ without the suffix. The top folder comes first."""
    paths = sorted(CONFIGS.rglob("*.yaml"), key=lambda path: (len(path.parts), path))
    return {path.relative_to(CONFIGS).with_suffix("").as_posix(): path for path in paths}


def find_bundled(name: str) -> Path | None:
    """Also takes the name as it is typed in a checkout: configs/fft128_4d.yaml."""
    return bundled().get(name.removeprefix("configs/").removesuffix(".yaml"))
