"""The three systems, as the package tools name them."""

from dataclasses import dataclass

PYTHON = "3.12"
OLDEST_MACOS = "14.0"


@dataclass(frozen=True)
class System:
    """A system's names for conda and for wheels, and the layout of its Python."""

    name: str
    conda_platform: str
    wheel_platform: str
    standard_library: str
    conda_extras: tuple[str, ...] = ()

    @property
    def site_packages(self) -> str:
        """The libraries' folder, from the runtime's."""
        return f"{self.standard_library}/site-packages"


WINDOWS = System("windows", "win-64", "x86_64-pc-windows-msvc", "Lib")
LINUX = System("linux", "linux-64", "x86_64-manylinux_2_34", f"lib/python{PYTHON}")
# The wheels of XGBoost and LightGBM expect OpenMP from Homebrew.
MACOS = System(
    "macos", "osx-arm64", "aarch64-apple-darwin", f"lib/python{PYTHON}", ("llvm-openmp",)
)
SYSTEMS = {system.name: system for system in (WINDOWS, LINUX, MACOS)}
