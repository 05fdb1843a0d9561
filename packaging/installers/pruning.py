"""What is left out of the packages.

A user's pickle may name any class of numpy, pandas, SciPy or scikit-learn, so those lose only
their tests and sources.
"""

from pathlib import Path

from installers.systems import System
from installers.tools import remove

CONDA_PACKAGES = frozenset(
    {
        *("pip", "setuptools", "wheel", "packaging", "ld_impl_linux-64", "zstd"),
        *("tk", "readline", "ncurses", "libnsl", "libxcrypt", "ca-certificates"),
        # Only a program that embeds Python needs libpython, and the time zones come as a wheel.
        *("libpython", "tzdata"),
        # Windows 10 has its own, and ignores any other.
        "ucrt",
    }
)

# pyAgrum asks for these, and uses them only to draw in notebooks.
WHEELS = ("contourpy", "cycler", "fonttools", "kiwisolver", "matplotlib", "pydot", "pyparsing")

_IN_RUNTIME = (
    *("compiler_compat", "etc", "include", "libs", "man", "share", "ssl", "Scripts", "Tools"),
    *("Library/include", "Library/lib", "Library/share", "Library/ssl", "Library/bin/*.exe"),
    *("Library/bin/*.pl", "lib/cmake", "lib/pkgconfig", "lib/python3.1", "lib/libpython*"),
    *("lib/libatomic*", "lib/libitm*", "lib/libquadmath*", "lib/libiomp5*"),
    *("DLLs/_tkinter*", "DLLs/*_test*", "**/*.pdb", "**/*.a", "**/*.lib", "**/__pycache__"),
)
_IN_STANDARD_LIBRARY = (
    *("config-*", "ensurepip", "idlelib", "lib2to3", "test", "tkinter", "turtle*"),
    *(f"lib-dynload/{name}*" for name in ("_crypt", "_curses", "*_test", "_tkinter", "nis")),
    "lib-dynload/readline*",
)
_IN_PILLOW = ("avif", "brotli", "freetype", "harfbuzz", "lcms", "png", "sharpyuv", "webp")
_IN_SITE_PACKAGES = (
    *("bin", ".lock", "*.whl", "**/tests", "**/include"),
    *(f"**/*.{suffix}" for suffix in ("pxd", "pxi", "pyx", "tp", "c", "cc", "cpp", "h")),
    *("onnxruntime/quantization", "onnxruntime/tools", "onnxruntime/transformers"),
    # The library for C programs. Python's module holds its own copy.
    *("onnxruntime/capi/libonnxruntime.*", "onnxruntime/capi/onnxruntime.dll"),
    *(f"pyarrow/*{service}*" for service in ("flight", "azure", "gcs", "_s3")),
    *("pyarrow/src", "pyarrow/includes"),
    # Its other kinds of model, each a folder.
    *(f"pyagrum/{kind}*/" for kind in ("bnm", "c[a-t]", "expl", "inf", "kt", "mark", "prm", "q")),
    # python-pptx needs lxml's etree. It imports Pillow too, for pictures that no slide here has.
    *("lxml/html", "lxml/includes", "lxml/isoschematron", "lxml/objectify*"),
    *(f"PIL/_{module}*" for module in ("avif", "webp", "imagingcms", "imagingft", "imagingtk")),
    *(f"{folder}/lib{name}*" for folder in ("pillow.libs", "PIL/.dylibs") for name in _IN_PILLOW),
)
_QT_MODULES = (
    *("Designer", "EglF", "Help", "Labs", "Lottie", "Qml", "Quick", "Sql", "UiTools"),
    "Wayland*Compositor",
)
_QT_PLUGINS = (
    *("designer", "egldeviceintegrations", "generic", "networkinformation", "qml*", "sqldrivers"),
    *("tls", "vectorimageformats", "wayland-graphics-integration-server"),
    *(f"*/*{name}*" for name in ("qpdf", "virtualkeyboard", "eglfs", "linuxfb", "vnc", "vkkhr")),
    *("*/*minimalegl*", "*/*direct2d*"),
)
_IN_PYSIDE = (
    *("doc", "glue", "lib", "resources", "scripts", "typesystems", "*.pyi", "*.exe", "*.app"),
    *("assistant", "designer", "linguist", "lrelease", "lupdate", "*qml*", "opengl32sw.dll"),
    *("**/libexec", "**/metatypes", "**/qml", "**/translations"),
    *(f"**/*Qt*{module}*" for module in _QT_MODULES),
    *(f"**/plugins/{plugin}" for plugin in _QT_PLUGINS),
)


def prune(runtime: Path, system: System) -> None:
    """Delete from a staged runtime all that Trepan does not need."""
    site_packages = runtime / system.site_packages
    for folder, patterns in (
        (runtime, _IN_RUNTIME),
        (runtime / system.standard_library, _IN_STANDARD_LIBRARY),
        (site_packages, _IN_SITE_PACKAGES),
        (site_packages / "PySide6", _IN_PYSIDE),
    ):
        for path in [path for pattern in patterns for path in folder.glob(pattern)]:
            if not any(part.endswith(".dist-info") for part in path.parts):
                remove(path)
    for program in list(runtime.glob("bin/*")):
        if program.name != Path(system.standard_library).name:
            remove(program)
