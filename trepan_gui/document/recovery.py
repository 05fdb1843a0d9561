"""Keeps a draft of unsaved work, and offers the drafts that a crash has left behind."""

import json
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from time import monotonic
from uuid import uuid4

from PySide6.QtCore import QLockFile, QObject, QTimer

from trepan.errors import TrepanError
from trepan.export.saving import write_atomically
from trepan.private_folder import make_private
from trepan.progress import Progress
from trepan.study.project.contents import Project
from trepan.study.project.file import FileVersion, project_bytes
from trepan.study.request import SUFFIX
from trepan_gui.document.problems import Place
from trepan_gui.kit.log import LOG, log_path
from trepan_gui.kit.tasks import TaskRunner

MILLISECONDS_TO_DRAFT = 2000
# A large project is drafted less often, and so takes a twentieth of the worker's time at most.
_REST_PER_SECOND_OF_WORK = 20


class Draft:
    """A file of unsaved work. It belongs to whoever holds its lock, which a crash sets free."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = QLockFile(str(path.with_suffix(".lock")))
        # By default a lock goes stale with age, though its owner lives.
        self._lock.setStaleLockTime(0)

    def claim(self) -> bool:
        """Take the draft's lock, and return False if a running window holds it."""
        if is_claimed := self._lock.tryLock(0):
            with suppress(OSError):
                Path(self._lock.fileName()).chmod(0o600)
        return is_claimed

    def release(self) -> None:
        """Give up the lock and leave the file, for a later window to offer."""
        self._lock.unlock()

    def remove(self) -> None:
        """Delete the draft's files and give up its lock."""
        _remove_files(self.path)
        self.release()


def _remove_files(path: Path) -> None:
    """Delete a draft, its note and any half-written copy."""
    with suppress(OSError):
        for each in (path, path.with_suffix(".json"), *path.parent.glob(f".{path.stem}*.part")):
            each.unlink(missing_ok=True)


class DraftOffer:
    """A draft that a crash has left, with what is known of the work in it."""

    def __init__(self, draft: Draft) -> None:
        self.draft, self.title = draft, ""
        self.seen: FileVersion | None = None
        """The file that the work belongs in, if it had one."""
        self.written = datetime.fromtimestamp(draft.path.stat().st_mtime).astimezone()
        with suppress(OSError, ValueError, LookupError, TypeError):
            note = json.loads(draft.path.with_suffix(".json").read_bytes())
            self.title = str(note["title"])
            self.seen = (
                FileVersion(Path(note["project"]), note.get("sha256")) if note["project"] else None
            )


class Recovery(QObject):
    """Writes this window's draft a little after each change, and finds those of earlier ones."""

    def __init__(
        self,
        runner: TaskRunner,
        work: Callable[[], tuple[Project, str, FileVersion | None]],
        tell: Callable[[str], None],
    ) -> None:
        """`work` gives the project as it is now, its title and its file."""
        super().__init__()
        self.offer: DraftOffer | None = None
        self._runner, self._work, self._tell = runner, work, tell
        self._folder = log_path().with_name("recovery")
        self._draft: Draft | None = None
        self._drafted: object = None
        self._rest = 0
        self._has_warned = False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._write)

    def look(self) -> None:
        """Set `offer` to the newest draft that no running window holds."""
        with suppress(OSError):
            if self._folder.exists():
                make_private(self._folder)
            paths = sorted(self._folder.glob(f"*{SUFFIX}"), key=lambda path: -path.stat().st_mtime)
            if free := next(filter(Draft.claim, map(Draft, paths)), None):
                self.offer = DraftOffer(free)

    def take_offer(self) -> None:
        """Make the offered draft this window's own, until its work is saved or given up."""
        assert self.offer
        self.clear()
        self._draft, self.offer = self.offer.draft, None

    def discard_offer(self) -> None:
        """Delete the offered draft, and offer the next if there is one."""
        if self.offer:
            self.offer.draft.remove()
            self.offer = None
            self.look()

    def keep(self, fingerprint: object) -> None:
        """Write a draft soon, unless the work's `fingerprint` is that of the last one."""
        if fingerprint != self._drafted:
            self._drafted = fingerprint
            # Not started anew by each change, or a long run would never be drafted.
            if not self._timer.isActive():
                self._timer.start(max(MILLISECONDS_TO_DRAFT, self._rest))

    def mark_stale(self) -> None:
        """Have the next `keep` write a draft, even of unchanged work."""
        self._drafted = None

    def clear(self) -> None:
        """Delete this window's draft, and cancel any that is about to be written."""
        self._timer.stop()
        self._runner.cancel()
        if self._draft:
            self._draft.remove()
        self._draft = self._drafted = None

    def close(self) -> None:
        """Stop drafting and release the locks, leaving the files on disk."""
        self._timer.stop()
        for draft in filter(None, (self._draft, self.offer.draft if self.offer else None)):
            draft.release()

    def _write(self) -> None:
        if self._runner.busy:
            self._timer.start()
            return
        if not (draft := self._draft or self._new_draft()):
            self._warn(TrepanError(f"Trepan may not write in {self._folder}."))
            return
        self._draft, path, (project, title, seen) = draft, draft.path, self._work()
        file = {"project": seen and str(seen.path), "sha256": seen and seen.sha256}
        note = json.dumps({"title": title, **file}).encode()

        def work(progress: Progress) -> float:
            started = monotonic()
            content = project_bytes(project, path, progress, proofread=False)
            write_atomically(path.with_suffix(".json"), note, private=True)
            write_atomically(path, content, private=True)
            return monotonic() - started

        def came_late(_: float) -> None:
            if not (self._draft and self._draft.path == path):
                _remove_files(path)

        self._runner.run(
            Place.PROJECT,
            work,
            self._has_written,
            discard=came_late,
            handled=self._warn,
            quiet=True,
        )

    def _new_draft(self) -> Draft | None:
        with suppress(OSError):
            make_private(self._folder.parent)
            make_private(self._folder)
        draft = Draft(self._folder / f"{uuid4().hex}{SUFFIX}")
        return draft if draft.claim() else None

    def _has_written(self, seconds: float) -> None:
        self._rest = round(1000 * seconds * _REST_PER_SECOND_OF_WORK)

    def _warn(self, error: TrepanError) -> bool:
        if not self._has_warned:
            self._tell("No copy of your work can be kept for after a crash. Save the project.")
            LOG.warning("No draft", exc_info=error)
        self._has_warned = True
        return True
