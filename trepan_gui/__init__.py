"""The desktop application. Its only public interface is the `trepan-gui` command."""

__all__: list[str] = []
