"""What belongs to one visitor, and its deletion when they leave."""

import secrets
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from briarpatch.errors import BriarPatchError
from briarpatch.files import write_atomically
from briarpatch.protecting.protector import Protector

CONNECTION_LOST = "The connection was lost, so your files were deleted. Reload the page to go on."


class Visit:
    """One open page, or one API client."""

    def __init__(self, root: Path) -> None:
        self.own: Protector | None = None
        """The patch that the visitor has loaded."""
        self.uploads: set[Path] = set()
        self.ended = False
        self._root = root
        # Gradio serves a file to whoever can name it, so the name is the secret.
        self.folder = root / f"visit-{secrets.token_hex(16)}"

    def hold(self, upload: str) -> Path:
        """Make an upload part of this visit."""
        path = Path(upload).resolve()
        if not (_is_upload(path, self._root) and path.is_file()):
            raise BriarPatchError(f"{path.name}: is no longer on the server. Add it again.")
        self.uploads.add(path)
        return path

    def store(self, name: str, content: bytes) -> str:
        """A path that Gradio serves as it is, without a copy."""
        path = self.folder / secrets.token_hex(16) / name
        write_atomically(path, content)
        return str(path)


class Visits:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._open: dict[str | None, Visit] = {}
        self._left: set[str | None] = set()
        self._lock = threading.Lock()

    @contextmanager
    def attend(self, session: str | None) -> Iterator[Visit]:
        """If the visitor has left, what was made for them is deleted on the way out.

        A page whose connection dropped has left for good, since its closing would go unnoticed.
        """
        with self._lock:
            visit = Visit(self._root)
            visit.ended = session in self._left
            if not visit.ended:
                visit = self._open.setdefault(session, visit)
        try:
            yield visit
        finally:
            if visit.ended:
                self._delete_files(visit)
        if visit.ended:
            raise BriarPatchError(CONNECTION_LOST)

    def is_upload(self, path: str) -> bool:
        return _is_upload(Path(path).resolve(), self._root)

    def end(self, session: str | None) -> None:
        with self._lock:
            visit = self._open.pop(session, None)
            self._left.add(session)
        if visit:
            visit.ended = True
            self._delete_files(visit)

    def _delete_files(self, visit: Visit) -> None:
        shutil.rmtree(visit.folder, ignore_errors=True)
        with self._lock:  # two visitors who upload the same file are given the same path
            for path in visit.uploads.difference(*(other.uploads for other in self._open.values())):
                path.unlink(missing_ok=True)


def _is_upload(path: Path, root: Path) -> bool:
    """Gradio stores an upload as ROOT/HASH/NAME."""
    return path.parent.parent == root
